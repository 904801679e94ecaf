use super::{check_callers, with_graph};
use crate::fixture::Fixture;

#[test]
fn jni_names_are_unmangled() {
    check_callers(
        "Java_com_my_1shop_Codec_00024Fast_read_1all",
        &[
            (
                "java/com/my_shop/Codec.java",
                "package com.my_shop;
class Codec {
    native int read_all();
    static class Fast {
        native int read_all(); // CERTAIN
    }
}
",
            ),
            (
                "jni/codec.c",
                "JNIEXPORT jint JNICALL\nJava_com_my_1shop_Codec_00024Fast_read_1all(JNIEnv *env, jobject self) { return 0; }\n",
            ),
        ],
    );
}

const REGISTERED: super::Files = &[
    ("kotlin/shop/Codec.kt", "package shop
class Codec {
    external fun decode(size: Int): Int // CERTAIN
    fun open() = decode(1)
    fun onDone() {}
}
class Other {
    external fun decode(size: Int): Int
}
"),
    ("jni/codec.cpp", "static void finish(JNIEnv* env, jclass type) { env->GetMethodID(type, \"onDone\", \"()V\"); }
static jint do_decode(JNIEnv* env, jobject self, jint size) { finish(env, 0); return 0; }
static const JNINativeMethod methods[] = {
    {\"decode\", \"(I)I\", reinterpret_cast<void*>(do_decode)}, // POSSIBLE
};
jint JNI_OnLoad(JavaVM* vm, void*) { env->RegisterNatives(env->FindClass(\"shop/Codec\"), methods, 1); }
"),
];

#[test]
fn jni_registrations_are_followed() {
    check_callers("do_decode", REGISTERED);
}

#[test]
fn a_path_crosses_into_native_code_and_back() {
    with_graph(&Fixture::new(REGISTERED), |graph| {
        let (open, done) = (graph.subjects("Codec.open"), graph.subjects("onDone"));
        let path = graph.call_path(&open, &done, 10).unwrap();
        let names: Vec<_> = path.iter().map(|edge| graph[edge.callee].qualified.as_str()).collect();
        assert_eq!(names, ["Codec.decode", "do_decode", "finish", "Codec.onDone"]);
        assert_eq!(graph.call_path(&done, &open, 10), None);
    });
}

#[test]
fn harmony_addons_are_followed() {
    check_callers("NativeSum", &[
        ("cpp/napi_init.cpp", "static napi_value NativeSum(napi_env env, napi_callback_info info) { return nullptr; }
EXTERN_C_START
static napi_value Init(napi_env env, napi_value exports) {
    napi_property_descriptor desc[] = {
        { \"add\", nullptr, NativeSum, nullptr, nullptr, nullptr, napi_default, nullptr } // POSSIBLE
    };
}
EXTERN_C_END
"),
        ("ets/Index.ets", "import native from 'libentry.so';
function total() {
  new Set().add(1);
  return native.add(1, 2); // CERTAIN
}
"),
    ]);
}

#[test]
fn node_addons_are_followed() {
    check_callers(
        "Hash",
        &[
            (
                "src/addon.cc",
                "Napi::Value Hash(const Napi::CallbackInfo& info) { return {}; }
Napi::Object Init(Napi::Env env, Napi::Object exports) {
  exports.Set(Napi::String::New(env, \"digest\"), Napi::Function::New(env, Hash)); // POSSIBLE
}
",
            ),
            (
                "index.js",
                "const addon = require('bindings')('addon');\nfunction sign() { addon.digest(); } // CERTAIN\n",
            ),
            (
                "other.js",
                "const { digest } = require('./build/Release/addon.node');\ndigest(); // CERTAIN\n",
            ),
        ],
    );
}
