use std::path::PathBuf;

use whodunit_engine::Context;
use whodunit_engine::native::{self, Focus, Question};

use super::symbols::SymbolArgs;
use super::{Answer, Outcome};
use crate::output::Output;

/// Explore a core dump or a minidump
///
/// An ADDRESS is a hex number, a register as `$rdi`, or an expression: a pointer stands for its
/// value, and anything else for where it is kept.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Args)]
struct Dump {
    /// The dump
    dump: PathBuf,

    #[command(flatten)]
    symbols: SymbolArgs,

    /// The thread to look at [default: the one that crashed]
    #[arg(long, short, value_name = "ID")]
    thread: Option<u64>,

    /// The frame to look at, as `threads` numbers them [default: the application's first]
    #[arg(long, short, value_name = "NUMBER")]
    frame: Option<usize>,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Every thread's stack and locks, with identical threads shown once
    Threads(Dump),
    /// A frame's arguments, locals and registers
    Frame(Dump),
    /// The value of an expression, such as `*cart->items[2].product`
    Print {
        #[command(flatten)]
        dump: Dump,
        expression: String,
    },
    /// The words at an address, and what they point to
    Memory {
        #[command(flatten)]
        dump: Dump,
        address: String,
        /// How much to show
        #[arg(long, default_value_t = 128, value_parser = clap::value_parser!(u64).range(1..=1024))]
        bytes: u64,
    },
    /// The instructions around an address [default: where the thread stopped]
    Disassemble {
        #[command(flatten)]
        dump: Dump,
        address: Option<String>,
    },
    /// Whether an address is in a live or a freed block [default: a summary of the heap]
    Heap {
        #[command(flatten)]
        dump: Dump,
        address: Option<String>,
    },
    /// What points to an address, or into its heap block
    Refs {
        #[command(flatten)]
        dump: Dump,
        address: String,
    },
}

pub(crate) fn run(args: Args, context: &Context, output: &mut Output) -> Outcome {
    let (Dump { dump, symbols, thread, frame }, question) = match args.verb {
        Verb::Threads(dump) => (dump, Question::Threads),
        Verb::Frame(dump) => (dump, Question::Frame),
        Verb::Print { dump, expression } => (dump, Question::Print { expression }),
        Verb::Memory { dump, address, bytes } => (dump, Question::Memory { address, bytes }),
        Verb::Disassemble { dump, address } => (dump, Question::Disassemble { address }),
        Verb::Heap { dump, address } => (dump, Question::Heap { address }),
        Verb::Refs { dump, address } => (dump, Question::Refs { address }),
    };
    let explored =
        native::explore(context, &dump, &symbols.into(), &question, Focus { thread, frame })?;
    output.emit(&explored, |out, explored| writeln!(out, "{}", explored.lines.join("\n")))?;
    Ok(Answer::Yes)
}
