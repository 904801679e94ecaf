//! `log`, `show` and `blame`, whose options come from the list of those that are safe.

use std::marker::PhantomData;

use clap::{Arg, ArgAction, ArgMatches};
use whodunit_engine::Context;
use whodunit_engine::source::{self, Arguments, Query, Verb};

use super::conclude;
use crate::commands::Outcome;
use crate::output::Output;
use crate::output::style::BOLD;

pub(super) trait Which {
    const VERB: Verb;
}

pub(super) struct Log;
pub(super) struct Show;
pub(super) struct Blame;

impl Which for Log {
    const VERB: Verb = Verb::Log;
}

impl Which for Show {
    const VERB: Verb = Verb::Show;
}

impl Which for Blame {
    const VERB: Verb = Verb::Blame;
}

pub(super) struct Args<V>(Arguments, PhantomData<V>);

pub(super) fn run<V: Which>(
    args: Args<V>,
    query: &Query,
    context: &Context,
    output: &mut Output,
) -> Outcome {
    let answers = source::git(context, query, V::VERB, &args.0)?;
    for printed in &answers {
        output.emit(printed, |out, printed| {
            if answers.len() > 1 {
                writeln!(out, "{BOLD}{}:{BOLD:#}", printed.repo)?;
            }
            out.write_all(printed.text.as_bytes())
        })?;
    }
    conclude(true, answers.iter().flat_map(|printed| &printed.partial))
}

impl<V: Which> clap::Args for Args<V> {
    fn augment_args(command: clap::Command) -> clap::Command {
        let options = V::VERB.options().map(|option| {
            let arg = Arg::new(option.long).long(option.long).short(option.short).help(option.help);
            match option.value {
                Some(name) => {
                    arg.value_name(name).action(ArgAction::Append).allow_hyphen_values(true)
                }
                None => arg.action(ArgAction::Count),
            }
        });
        let list =
            |id, name, help| Arg::new(id).value_name(name).help(help).action(ArgAction::Append);
        command
            .args(options)
            .arg(
                list("operands", "REV|PATH", "Revisions, ranges or paths")
                    .allow_negative_numbers(true),
            )
            .arg(list("paths", "PATH", "Paths, from the top of the repository").last(true))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl<V: Which> clap::FromArgMatches for Args<V> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let values = |id| matches.get_many::<String>(id).into_iter().flatten().cloned();
        let mut arguments = Arguments { paths: values("paths").collect(), ..Arguments::default() };
        for option in V::VERB.options() {
            let given: Vec<_> = match option.value {
                Some(_) => values(option.long).map(Some).collect(),
                None => vec![None; matches.get_count(option.long).into()],
            };
            arguments
                .options
                .extend(given.into_iter().map(|value| (option.long.to_owned(), value)));
        }
        for operand in values("operands") {
            match operand.strip_prefix('-') {
                Some(count) => {
                    arguments.options.push(("max-count".to_owned(), Some(count.to_owned())))
                }
                None => arguments.operands.push(operand),
            }
        }
        Ok(Self(arguments, PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}
