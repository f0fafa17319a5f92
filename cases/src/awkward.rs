//! Values and names that stores tend to change, refuse or confuse.

use replay_runtime::serde_json::{Value, json};

/// Beyond three bytes of UTF-8, or changed by normalisation.
pub const UNICODE: [&str; 5] = [
    "🙂 👩‍👩‍👧 🇫🇷 𠮷",
    "naïve Ωμέγα 日本語 한국어 \u{202b}שלום\u{202c}",
    "e\u{301} \u{e9} \u{212b} ﬁ ① Ａ",
    "\u{feff}marked\u{200b}",
    "\u{fffd} \u{ffff} \u{e000} \u{10ffff}",
];

/// Trimmed by text cleaners, or taken for the end of a record.
pub const WHITESPACE: [&str; 4] =
    ["  padded\t ", "one\r\ntwo\rthree\n\n", " ", "a\u{2028}b\u{2029}c\u{85}d\u{a0}"];

/// What a tool's terminal output holds.
pub const CONTROL: [&str; 2] = ["\u{1b}[31mred\u{1b}[0m", "\u{1}\u{7}\u{8}\u{c}\u{1a}\u{1f}\u{7f}"];

/// Has a meaning in SQL, JSON, HTML, URLs or templates.
pub const SYNTAX: [&str; 4] = [
    "it's \"quoted\", `ticked`; -- /* and */ ''",
    r"C:\new\table \\ \u0000 \ud83d \",
    "? $1 :name %s %(x)d {0} {{x}} ${x}",
    "<b>&amp;</b> a+b%20c",
];

/// Text that a lenient reader takes for another type.
pub const LOOKALIKES: [&str; 9] = [
    "null",
    "true",
    "42",
    "007",
    "1e3",
    "NaN",
    "\"quoted\"",
    "{\"b\": 1,  \"a\": [2]}",
    "2024-05-01T12:00:00.000+02:00",
];

/// Ends a C string, and has no place in PostgreSQL's text or JSONB.
pub const NUL: &str = "before\0after";

/// One text with a little of each kind but NUL.
pub const MIXED: &str = " 🙂 e\u{301} 日本 'a' \"b\" \\n %s <i>&amp;\u{1b}\r\n";

/// Names that a collation takes for one another.
pub const COLLATED: [&str; 10] =
    ["rene", "Rene", "ren\u{e9}", "rene\u{301}", "rene ", "ren\u{200b}e", "ss", "ß", "🙂", "🙃"];

/// Names that match one another as a prefix, a `LIKE` pattern, a glob or a regular expression.
pub const PATTERNS: [&str; 9] = ["a-b", "a_b", "a%", "a*", "a?b", "a.b", "a[-]b", "a", "a:b"];

/// Names that become one when they are made fit for a path or a URL, or read as numbers.
pub const ESCAPED: [&str; 9] = ["a/b", "a\\b", "a_b", "a%2Fb", "a b", "a+b", "1", "01", "1.0"];

/// What keys are joined with.
pub const SEPARATORS: [&str; 6] = [":", "/", "_", "-", "|", ""];

/// Two names of `length` bytes that differ only in the last.
pub fn long_names(length: usize) -> [String; 2] {
    ["a", "b"].map(|last| "n".repeat(length - 1) + last)
}

/// At the edges of 32 bits, of a double's 53, and of 64.
pub fn integers() -> [Value; 5] {
    let beyond_doubles = (1_i64 << 53) + 1;
    [json!(1_i64 << 31), json!(beyond_doubles), json!(i64::MAX), json!(i64::MIN), json!(u64::MAX)]
}

/// They need all 17 digits, or an exponent.
pub fn floats() -> [Value; 6] {
    [0.1 + 0.2, -1.0e-7, 1.0e21, 51.248178375505404, f64::MAX, 5e-324].map(Value::from)
}

/// False to a scripting language, or left out by an encoder that omits what is empty.
pub fn empties() -> [Value; 6] {
    let nested = json!({ "null": null, "list": [], "map": {}, "holes": [null, 0, null] });
    [json!(false), json!(0), json!(""), json!([]), json!({}), nested]
}

/// Objects and lists that an encoder may rename, reorder, flatten or revive as another type.
pub fn shapes() -> [Value; 6] {
    [
        json!({ "camelCase": 1, "snake_case": 2, "Key": 3, "key": 4, "a.b": 5, "": 6 }),
        json!({ "0": "a", "1": "b" }),
        json!([3, "1", 3, [true], 1.5]),
        json!({ "$ref": "#", "_id": 1, "__proto__": { "a": 1 }, "__type__": "set" }),
        json!({ "type": "Buffer", "data": [1, 2] }),
        (0..40).fold(json!("core"), |inner, _| json!({ "in": inner })),
    ]
}

/// One value with a little of each kind.
pub fn mixed_value() -> Value {
    json!({ "integers": integers(), "floats": floats(), "empties": empties(), "text": MIXED })
}

/// At least `bytes` bytes of numbered lines, so that no part of it can stand in for another.
pub fn long_text(bytes: usize) -> String {
    let filler = "lorem ipsum é日本 ".repeat(50);
    (0..bytes.div_ceil(filler.len())).map(|line| format!("{line} {filler}\n")).collect()
}
