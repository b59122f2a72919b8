//! The calls that add a task, or a whole plan.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;

use super::parse;
use super::tasks::Content;
use crate::engine::Context;
use crate::front::failure::Result;
use crate::front::mcp::arguments::{Arguments, usage};
use crate::front::mcp::tool::Call;
use crate::front::report::Report;
use crate::front::view::task_outcomes;
use crate::model::Edit;
use crate::ops::tasks::add::{self, AddTask};
use crate::ops::tasks::plan::{self, PlannedTask};

#[derive(Deserialize, JsonSchema)]
struct NewTask {
    /// One line
    title: String,
    #[serde(flatten)]
    content: Content,
    /// A word to name it by
    alias: Option<String>,
}

impl NewTask {
    fn read(self) -> Result<PlannedTask> {
        let alias = parse::optional(self.alias)?;
        Ok(PlannedTask {
            title: self.title.parse()?,
            fields: self.content.with(Edit {
                alias,
                ..Edit::default()
            })?,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Add {
    #[serde(flatten)]
    task: NewTask,
    /// Take it
    #[serde(default)]
    claim: bool,
}

impl Call for Add {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let PlannedTask { title, fields } = self.task.read()?;
        let request = AddTask {
            title,
            fields,
            claim: self.claim,
            lease: None,
        };
        task_outcomes::added(out, add::add(cx, &request)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Plan {
    /// In their order. Each may also have body, steps, criteria, paths, priority and labels.
    /// Parent and needs may name an alias of this list
    #[schemars(with = "Vec<Outline>")]
    tasks: Vec<JsonObject>,
}

// What the tool's schema shows of a plan's task. A doc comment here would become part of that.
#[derive(JsonSchema)]
#[schemars(inline)]
#[expect(dead_code, reason = "only its schema is used")]
struct Outline {
    title: String,
    alias: Option<String>,
    parent: Option<String>,
    needs: Option<Vec<String>>,
}

impl Call for Plan {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let arguments = Arguments::of::<NewTask>();
        let mut plan = Vec::new();
        for mut given in self.tasks {
            arguments.take_out_unused(&mut given);
            if let Some(name) = given
                .keys()
                .find(|name| !arguments.schemas.contains_key(*name))
            {
                return Err(usage(format!("a task of a plan has no argument {name}")));
            }
            plan.push(arguments.read::<NewTask>(given)?.read()?);
        }
        task_outcomes::planned(out, plan::add_plan(cx, &plan)?);
        Ok(())
    }
}
