//! A task as a text to edit: a line for each field, then an empty line, then the body.

use super::status;
use super::title::after_checkbox;
use crate::model::text::{is_among, listed, slug};
use crate::model::{
    Alias, InvalidInput, Label, Line, Priority, Prose, Refusal, RepoPath, Task, TaskId, Text, Title,
};

const HELP: &str = "\
# Repeat a Step, Criterion, Path or Verify line for more, and indent a line to
# continue the one above. The body begins after the first empty line, and
# above it lines like these are ignored. To change nothing, delete everything.
";
const SINGLE: &str = "title alias priority parent status next-action";
const REPEATED: &str = "labels needs step criterion path verify";

#[derive(Clone, Debug, PartialEq)]
pub struct Sheet {
    pub title: Title,
    pub alias: Option<Alias>,
    pub priority: Priority,
    pub labels: Vec<Label>,
    /// Tasks as the command line names them.
    pub parent: Option<String>,
    pub needs: Vec<String>,
    pub summary: Text,
    pub next_action: Text,
    pub steps: Vec<(Line, bool)>,
    pub criteria: Vec<Line>,
    pub paths: Vec<RepoPath>,
    pub verify: Vec<Text>,
    pub body: Text,
}

impl Sheet {
    /// `name_of` gives what the sheet calls another task.
    pub fn of(task: &Task, name_of: impl Fn(TaskId) -> String) -> Self {
        let text = |field| Text::clipped(task.prose(field));
        Self {
            title: task.title.clone(),
            alias: task.alias.clone(),
            priority: task.priority,
            labels: task.labels.clone(),
            parent: task.parent.map(&name_of),
            needs: task.needs.iter().copied().map(&name_of).collect(),
            summary: text(Prose::Summary),
            next_action: text(Prose::NextAction),
            steps: task
                .steps
                .iter()
                .map(|step| (step.text.clone(), step.done))
                .collect(),
            criteria: task.criteria.clone(),
            paths: task.paths.clone(),
            verify: task.verify.clone(),
            body: text(Prose::Body),
        }
    }

    /// The task's sheet as it comes out of an editor that changes nothing, which tidies spaces.
    pub fn as_read_back(task: &Task) -> Self {
        let sheet = Self::of(task, |id| id.to_string());
        Self::read(&sheet.write()).ok().flatten().unwrap_or(sheet)
    }

    pub fn prose(&self, field: Prose) -> &str {
        match field {
            Prose::Title => &self.title,
            Prose::Body => &self.body,
            Prose::Summary => &self.summary,
            Prose::NextAction => &self.next_action,
        }
    }

    pub fn take_prose_from(&mut self, other: &Self, field: Prose) {
        match field {
            Prose::Title => self.title = other.title.clone(),
            Prose::Body => self.body = other.body.clone(),
            Prose::Summary => self.summary = other.summary.clone(),
            Prose::NextAction => self.next_action = other.next_action.clone(),
        }
    }

    pub fn write(&self) -> String {
        let step =
            |(text, done): &(Line, bool)| format!("[{}] {text}", if *done { 'x' } else { ' ' });
        let fields = [
            ("Title", vec![self.title.to_string()]),
            ("Alias", texts(self.alias.as_slice())),
            ("Priority", vec![self.priority.0.to_string()]),
            ("Labels", vec![listed(&self.labels)]),
            ("Parent", texts(self.parent.as_slice())),
            ("Needs", vec![listed(&self.needs)]),
            ("Status", vec![self.summary.to_string()]),
            ("Next action", vec![self.next_action.to_string()]),
            ("Step", self.steps.iter().map(step).collect()),
            ("Criterion", texts(&self.criteria)),
            ("Path", texts(&self.paths)),
            ("Verify", texts(&self.verify)),
        ];
        let mut sheet = HELP.to_owned();
        for (name, mut values) in fields {
            if values.is_empty() {
                values.push(String::new());
            }
            for value in values {
                let mut lines = value.lines();
                sheet += format!("{name}: {}", lines.next().unwrap_or_default()).trim_end();
                for line in lines {
                    // An editor may strip a line of spaces, which would then begin the body.
                    sheet.extend(["\n  ", if line.trim().is_empty() { "." } else { line }]);
                }
                sheet.push('\n');
            }
        }
        format!("{sheet}\n{}\n", self.body)
    }

    /// Nothing if all of it was deleted. A field whose lines were deleted is empty.
    pub fn read(text: &str) -> Result<Option<Self>, Refusal> {
        let is_comment = |line: &str| line == "#" || line.starts_with("# ");
        let mut lines = (1..)
            .zip(text.lines())
            .skip_while(|(_, line)| is_comment(line) || line.trim().is_empty());
        let mut fields: Vec<(usize, String)> = Vec::new();
        for (number, line) in lines
            .by_ref()
            .take_while(|(_, line)| !line.trim().is_empty())
        {
            match (
                line.strip_prefix("  ").or(line.strip_prefix([' ', '\t'])),
                fields.last_mut(),
            ) {
                (Some(more), Some((_, field))) => {
                    field.extend(["\n", if more == "." { "" } else { more }])
                }
                _ if is_comment(line) => {}
                _ => fields.push((number, line.to_owned())),
            }
        }
        if fields.is_empty() {
            return Ok(None);
        }

        let body: Vec<_> = lines.map(|(_, line)| line).collect();
        let title = fields.iter().find_map(|(_, field)| {
            field
                .split_once(':')
                .filter(|(name, _)| slug(name) == "title")
        });
        let title = title.and_then(|(_, title)| Title::clipped(title));
        let mut sheet = Self {
            title: title.ok_or_else(|| Refusal::invalid("the task", "it has no Title"))?,
            alias: None,
            priority: Priority::default(),
            labels: Vec::new(),
            parent: None,
            needs: Vec::new(),
            summary: Text::clipped(""),
            next_action: Text::clipped(""),
            steps: Vec::new(),
            criteria: Vec::new(),
            paths: Vec::new(),
            verify: Vec::new(),
            body: body.join("\n").parse()?,
        };
        let mut faults = Vec::new();
        let mut single_fields = Vec::new();
        for (number, field) in fields {
            let (name, value) = field.split_once(':').unwrap_or(("", &field));
            let name = slug(name);
            if is_among(SINGLE, &name) && !value.trim().is_empty() {
                if single_fields.contains(&name) {
                    faults.push(format!("line {number}: a task has only one {name}"));
                }
                single_fields.push(name.clone());
            }
            if let Err(fault) = sheet.set(&name, value.trim(), &field) {
                faults.push(format!("line {number}: {fault}"));
            }
        }
        Refusal::unless_sound("the task", faults)?;
        Ok(Some(sheet))
    }

    fn set(&mut self, name: &str, value: &str, line: &str) -> Result<(), InvalidInput> {
        if !is_among(SINGLE, name) && !is_among(REPEATED, name) {
            let expected = "it begins with no field's name; put an empty line before the body";
            return Err(InvalidInput::malformed("field", line, expected));
        }
        match name {
            _ if value.is_empty() => {}
            "title" => self.title = value.parse()?,
            "alias" => self.alias = Some(value.parse()?),
            "priority" => {
                let expected = "it is a number, and 0 is the most urgent";
                self.priority = status::priority(value)
                    .ok_or_else(|| InvalidInput::malformed("priority", value, expected))?;
            }
            "labels" => {
                for label in words(value, &[',', '\n']) {
                    self.labels.push(label.parse()?);
                }
            }
            "parent" => self.parent = Some(value.to_owned()),
            "needs" => self
                .needs
                .extend(words(value, &[',', ' ', '\n']).map(str::to_owned)),
            "status" => self.summary = value.parse()?,
            "next-action" => self.next_action = value.parse()?,
            "step" => {
                let (mark, text) = after_checkbox(value).unwrap_or((' ', value));
                self.steps.push((text.parse()?, mark == 'x'));
            }
            "criterion" => self.criteria.push(value.parse()?),
            "path" => self.paths.push(value.parse()?),
            _ => self.verify.push(value.parse()?),
        }
        Ok(())
    }
}

fn texts(items: &[impl ToString]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

fn words<'a>(text: &'a str, between: &'a [char]) -> impl Iterator<Item = &'a str> {
    text.split(between).filter(|word| !word.trim().is_empty())
}
