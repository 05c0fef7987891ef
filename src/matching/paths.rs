//! The dotted paths of `ignore` and `question`, followed down a body one step at a time.

/// In `ignore` this is the URL's origin, and no field.
pub const HOST: &str = "host";
/// In `ignore` this says that the URL's path names no history. The path stays in the key, and so does a field of that
/// name.
pub const PATH: &str = "path";

/// What is left of each path at the current value. At the field `a`, the path `a.b` has become `b`. An empty path names
/// the current value itself.
#[derive(Clone)]
pub struct Paths<'a> {
    ignore: Vec<&'a str>,
    question: Vec<&'a str>,
}

impl<'a> Paths<'a> {
    pub fn new(ignore: &'a [String], question: &'a [String]) -> Self {
        let ignore = ignore.iter().map(String::as_str).filter(|path| ![HOST, PATH].contains(path));
        Self { ignore: ignore.collect(), question: question.iter().map(String::as_str).collect() }
    }

    pub fn is_ignored(&self) -> bool {
        self.ignore.contains(&"")
    }

    pub fn is_question(&self) -> bool {
        self.question.contains(&"")
    }

    /// At a member of an object, in any letter case.
    pub fn member(&self, name: &str) -> Self {
        self.map(&|path| after(path, name))
    }

    /// At an item of an array. A path may name its position, say `*`, or pass through with no step.
    pub fn item(&self, position: usize) -> Self {
        self.map(&|path| after(path, "*").or_else(|| after(path, &position.to_string())).or(Some(path)))
    }

    fn map(&self, step: &dyn Fn(&'a str) -> Option<&'a str>) -> Self {
        let follow = |paths: &[&'a str]| paths.iter().filter_map(|path| step(path)).collect();
        Self { ignore: follow(&self.ignore), question: follow(&self.question) }
    }
}

fn after<'a>(path: &'a str, step: &str) -> Option<&'a str> {
    let (start, rest) = path.split_at_checked(step.len()).filter(|_| !step.is_empty())?;
    start.eq_ignore_ascii_case(step).then(|| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') })?
}
