//! Functions of the standard libraries that give null when they find nothing.

use crate::syntax::{Call, Family};

pub(super) fn may_give_null(family: Family, call: &Call) -> bool {
    let names = match family {
        Family::C => {
            "malloc calloc realloc strdup getenv fopen fdopen popen opendir readdir fgets strchr \
             strrchr strstr strtok strpbrk memchr bsearch dlopen dlsym getpwnam getpwuid realpath \
             gethostbyname localtime gmtime FindClass GetStringUTFChars"
        }
        Family::CSharp => {
            "FirstOrDefault LastOrDefault SingleOrDefault ElementAtOrDefault GetValueOrDefault Find \
             GetEnvironmentVariable GetService ReadLine GetProperty GetMethod"
        }
        Family::Go => "Value Lookup FindStringSubmatch ParseIP Front Back",
        Family::JavaScript => {
            "get find findLast match exec pop shift at querySelector getElementById getAttribute \
             getItem closest"
        }
        Family::Jvm => {
            "get remove poll peek getenv getProperty readLine listFiles getParentFile getResource \
             getResourceAsStream getParameter getHeader getAnnotation findViewById getActivity \
             getStringExtra getExtras getArguments find firstOrNull lastOrNull getOrNull toIntOrNull"
        }
        Family::Php => "array_pop array_shift json_decode find findOneBy first",
        // Those that work in place are here because their result is used by mistake.
        Family::Python => {
            "get getenv match search fullmatch fetchone first last find which sort reverse append \
             extend update shuffle"
        }
        Family::Ruby => "find find_by detect first last match dig pop shift min max index",
        Family::Rust => "get get_mut first last next find pop position max min remove strip_prefix",
        Family::Swift => "first last firstIndex popLast URL Int Double UIImage",
    };
    let has_default =
        family == Family::Python && call.name.starts_with("get") && call.arguments.len() > 1;
    !has_default && names.split_whitespace().any(|name| name == call.name)
}
