//! The names by which runtimes, systems and common dependencies are known.

/// What compilers generate to pass a call on.
#[rustfmt::skip]
pub(super) const SYNTHETIC: &[&str] = &[
    "$$ExternalSyntheticLambda", "$r8$lambda$", "$$Lambda", ".access$", "-$$Nest$", "thunk for",
    "partial apply for", "<signal handler",
];

#[rustfmt::skip]
pub(super) const ALLOCATOR_FUNCTIONS: &[&str] = &[
    "malloc", "calloc", "realloc", "free", "cfree", "posix_memalign", "memalign", "malloc_printerr",
    "malloc_consolidate", "unlink_chunk", "munmap_chunk", "sysmalloc", "tcache_get", "tcache_get_n",
    "tcache_put", "__libc_malloc", "__libc_free", "__libc_calloc", "__libc_realloc", "dlmalloc",
    "dlfree", "ifree", "nontrivial_free", "get_meta", "alloc_slot", "RtlFreeHeap",
    "RtlAllocateHeap",
];

/// Allocators and garbage collectors.
#[rustfmt::skip]
pub(super) const ALLOCATOR_PREFIXES: &[&str] = &[
    "_int_malloc", "_int_free", "_int_realloc", "unlink_chunk.", "operator new", "operator delete",
    "scudo::", "scudo_", "gwp_asan", "je_", "tcmalloc::", "tc_malloc", "tc_free", "mi_", "_mi_",
    "malloc_zone_", "malloc_vreport", "malloc_report", "nanov2_", "szone_", "tiny_malloc",
    "tiny_free", "free_tiny", "free_small", "_PyObject_Malloc", "_PyObject_Free", "pymalloc_",
    "gc_collect", "visit_decref", "art::gc::", "G1ParScan", "G1CM", "PSPromotion", "ZMark",
    "v8::internal::Heap::", "v8::internal::Scaveng", "v8::internal::MarkCompact",
    "v8::internal::ConcurrentMarking", "__rust_alloc", "__rust_dealloc", "__rdl_", "g_malloc",
    "g_free", "g_slice_",
];

#[rustfmt::skip]
pub(super) const ALLOCATOR_MODULES: &[&str] = &[
    "libsystem_malloc", "libjemalloc", "libtcmalloc", "libmimalloc", "libscudo",
];

#[rustfmt::skip]
pub(super) const RUNTIME_FUNCTIONS: &[&str] = &[
    "abort", "raise", "tgkill", "gsignal", "kill", "pthread_kill", "syscall", "memcpy", "memmove",
    "memset", "memcmp", "memchr", "strlen", "strcpy", "strncpy", "strcat", "strcmp", "strncmp",
    "strchr", "strdup", "sprintf", "snprintf", "vsnprintf", "printf", "fprintf", "puts", "close",
    "fclose", "_start", "start", "start_thread", "clone", "clone3", "thread_start", "_sigtramp",
    "rust_panic",
];

#[rustfmt::skip]
pub(super) const RUNTIME_NATIVE_PREFIXES: &[&str] = &[
    "__pthread_", "__libc_", "_libc_", "__assert", "__fortify", "__stack_chk", "__chk_", "__cxa_",
    "__cxxabi", "__gnu_cxx", "__mem", "__str", "__futex", "__lll_", "__restore_rt", "__asan",
    "__tsan", "__ubsan", "__sanitizer", "__vfprintf", "_IO_", "_Unwind_", "pthread_", "futex_",
    "art::", "art_", "objc_", "_objc_", "swift_", "_swift_", "_assertionFailure", "_dispatch_",
    "fdsan_", "android_fdsan", "__android_log", "android::base::Log", "google::LogMessage",
    "absl::log_internal", "_JNIEnv::", "g_assertion_", "g_log", "_PyEval_", "_PyObject_", "v8::",
    "node::",
];

#[rustfmt::skip]
pub(super) const RUNTIME_PREFIXES: &[&str] = &[
    "std::", "core::", "alloc::", "rust_begin_unwind", "__rust", "runtime.", "runtime/", "java.",
    "javax.", "jdk.", "sun.", "com.sun.", "kotlin.", "kotlinx.coroutines.", "scala.", "groovy.",
    "clojure.", "dalvik.", "libcore.", "com.android.internal.os.", "android.os.Handler.",
    "android.os.Looper.", "android.os.MessageQueue.", "android.os.Parcel.",
    "android.app.ActivityThread", "_COROUTINE.", "System.", "Interop.", "Kernel#", "Integer#",
    "Array#", "Hash#",
];

#[rustfmt::skip]
pub(super) const RUNTIME_MODULES: &[&str] = &[
    "libc.so", "libc-", "libc++", "libm.so", "libdl.", "libpthread", "libstdc++", "libgcc",
    "ld-musl", "ld-linux", "linker", "libart", "libbase.so", "liblog.so", "libunwind", "libasan",
    "libtsan", "libubsan", "libclang_rt", "vgpreload", "libsystem_", "libobjc", "libswift",
    "libdispatch", "libdyld", "dyld", "ntdll", "kernel32", "KERNELBASE", "ucrtbase", "libjvm",
    "jvm.dll", "libpython", "libark_jsruntime", "libace_napi", "libeventhandler", "stub.an",
    "appspawn", "app_process", "[vdso]", "linux-vdso",
];

#[rustfmt::skip]
pub(super) const RUNTIME_FILE_PREFIXES: &[&str] = &[
    "node:", "internal/modules/", "internal/process/", "dart:", "<frozen", "<internal:", "ext:",
    "../sysdeps/", "./nptl/", "./stdlib/", "./malloc/", "./assert/", "../csu/",
    "../../../../src/lib", "vg_replace_",
];

#[rustfmt::skip]
pub(super) const RUNTIME_FOLDERS: &[&str] = &[
    "/lib/python", "/Lib/", "/rustc/", "/rustlib/", "/lib/ruby/", "/usr/include/", "/libsanitizer/",
    "/compiler-rt/", "/glibc-", "/sysdeps/", "/src/runtime/",
];

#[rustfmt::skip]
pub(super) const DEPENDENCY_FOLDERS: &[&str] = &[
    "site-packages/", "dist-packages/", "node_modules/", "/vendor/", "/gems/", ".cargo/registry/",
    ".cargo/git/", "/pkg/mod/", "/Pods/", "oh_modules/", ".pub-cache/", "package:flutter/",
];

/// The roots of the standard library.
#[rustfmt::skip]
pub(super) const GO_PACKAGES: &[&str] = &[
    "bufio", "bytes", "compress", "container", "context", "crypto", "database", "encoding",
    "errors", "fmt", "internal", "io", "log", "maps", "math", "net", "os", "panic", "reflect",
    "regexp", "slices", "sort", "strconv", "strings", "sync", "syscall", "testing", "text", "time",
];

#[rustfmt::skip]
pub(super) const SYSTEM_FOLDERS: &[&str] = &[
    "/system/", "/system_ext/", "/apex/", "/vendor/", "/product/", "/usr/lib", "/lib/", "/lib64/",
    "/System/", "[anon:", "/memfd:",
];

#[rustfmt::skip]
pub(super) const SYSTEM_MODULES: &[&str] = &[
    "CoreFoundation", "Foundation", "UIKit", "AppKit", "SwiftUI", "QuartzCore", "GraphicsServices",
    "CFNetwork", "CoreData", "WebKit", "WebCore", "JavaScriptCore", "HIToolbox", "AttributeGraph",
    "FrontBoardServices", "com.apple.", "libuv", "libglib", "libgobject", "libgio", "libgtk",
    "libgdk", "libcairo", "libQt", "libX11", "libwayland", "libffi", "libssl", "libcrypto",
    "libflutter", "libhermes", "libreact", "libunity",
];

#[rustfmt::skip]
pub(super) const LIBRARY_PREFIXES: &[&str] = &[
    "android.", "androidx.", "com.android.internal.", "com.android.server.", "com.android.okhttp.",
    "com.google.android.", "com.google.common.", "com.google.gson.", "com.google.firebase.",
    "com.facebook.react.", "com.fasterxml.", "com.zaxxer.", "kotlinx.", "jakarta.", "okhttp3.",
    "okio.", "retrofit2.", "dagger.", "reactor.", "io.reactivex.", "io.netty.", "io.grpc.",
    "io.undertow.", "io.flutter.", "org.apache.", "org.springframework.", "org.hibernate.",
    "org.eclipse.jetty.", "org.junit.", "junit.", "org.opentest4j.", "org.assertj.", "org.gradle.",
    "org.codehaus.", "org.slf4j.", "ch.qos.", "Microsoft.", "UnityEngine.", "Newtonsoft.", "Xunit.",
    "NUnit.", "tokio::", "futures_", "anyhow::",
];
