//! Dependencies as text, as a Mermaid flowchart or in Graphviz's DOT.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};

use super::task_row::Row;
use crate::engine::Answer;
use crate::front::report::Report;
use crate::front::screen::{Screen, Tone};
use crate::model::text::{clip, count, few_of, printable};
use crate::model::{Brief, Slot, TaskId, words};
use crate::ops::tasks::graph::{Graph, GraphTask};

words! {
    GraphFormat("format") { Text = "text", Mermaid = "mermaid", Dot = "dot" }
}

/// How much of a title a drawn box holds.
const BOX_CHARACTERS: usize = 60;

pub fn report(out: &mut Report, answer: Answer<Graph>, format: GraphFormat) {
    let graph = out.answered(answer);
    let critical: HashSet<_> = graph.critical_path.iter().copied().collect();
    out.list(
        "tasks",
        graph.tasks.iter().map(|shown| task_json(shown, &critical)),
    );
    out.set("critical_path", &graph.critical_path);
    let mut stages = Vec::new();
    for tasks in work_by_stage(&graph).values() {
        stages.push(Vec::from_iter(tasks.iter().map(|shown| shown.task.id)));
    }
    out.set("stages", stages);
    let drawing = match format {
        GraphFormat::Text => {
            out.screen = text(&graph, &critical);
            out.screen.plain()
        }
        GraphFormat::Mermaid => out.document.insert(mermaid(&graph, &critical)).clone(),
        GraphFormat::Dot => out.document.insert(dot(&graph, &critical)).clone(),
    };
    out.set("graph", drawing);
}

fn task_json(shown: &GraphTask, critical: &HashSet<TaskId>) -> Value {
    let Brief {
        id,
        alias,
        title,
        state,
        ..
    } = &shown.task;
    json!({
        "id": id,
        "alias": alias,
        "title": title,
        "state": state,
        "parent": shown.parent,
        "needs": shown.needs,
        "stage": stage(shown),
        "stuck": shown.slot == Slot::Stuck,
        "ready": shown.is_ready,
        "critical": critical.contains(id),
    })
}

/// A parent has none, since it is no work of its own.
fn stage(shown: &GraphTask) -> Option<usize> {
    match shown.slot {
        Slot::Stage(stage) if !shown.has_open_children => Some(stage),
        _ => None,
    }
}

fn work_by_stage(graph: &Graph) -> BTreeMap<usize, Vec<&GraphTask>> {
    let mut stages = BTreeMap::<_, Vec<_>>::new();
    for shown in &graph.tasks {
        if let Some(stage) = stage(shown) {
            stages.entry(stage).or_default().push(shown);
        }
    }
    stages
}

fn text(graph: &Graph, critical: &HashSet<TaskId>) -> Screen {
    let mut sections = Vec::new();
    for (stage, tasks) in work_by_stage(graph) {
        let heading = match tasks.len() {
            1 => format!("Stage {stage}"),
            tasks => format!("Stage {stage}: {tasks} tasks can run at once"),
        };
        sections.push((heading, tasks));
    }
    let mut parents = Vec::new();
    let mut deferred = Vec::new();
    let mut stuck = Vec::new();
    for shown in graph.tasks.iter().filter(|shown| stage(shown).is_none()) {
        match shown.slot {
            Slot::Stage(_) => parents.push(shown),
            Slot::Deferred => deferred.push(shown),
            Slot::Stuck => stuck.push(shown),
        }
    }
    sections.push(("Parents".to_owned(), parents));
    sections.push((
        "Deferred, or waiting for a task that is".to_owned(),
        deferred,
    ));
    sections.push((
        "Waiting in a circle, or for a task that is".to_owned(),
        stuck,
    ));

    let names: HashMap<_, _> = (graph.tasks.iter())
        .map(|shown| (shown.task.id, name(&shown.task)))
        .collect();
    let cells = |shown: &GraphTask| {
        let mark = if critical.contains(&shown.task.id) {
            "*"
        } else {
            " "
        };
        let needs = Vec::from_iter(shown.needs.iter().filter_map(|need| names.get(need)));
        let mut links = Vec::new();
        links.extend((!needs.is_empty()).then(|| format!("after {}", few_of(&needs))));
        links.extend(
            shown
                .parent
                .and_then(|id| names.get(&id))
                .map(|name| format!("part of {name}")),
        );
        let mut cells = vec![Tone::Bad.of(mark)];
        cells.extend(Row::new(&shown.task, shown.wait).cells());
        cells.push(Tone::Faint.of(links.join("; ")));
        cells
    };
    let mut screen = Screen::default();
    for (heading, tasks) in sections.into_iter().filter(|(_, tasks)| !tasks.is_empty()) {
        screen.heading(heading);
        screen.table("", tasks.into_iter().map(cells));
    }
    if !critical.is_empty() {
        screen.gap();
        screen.say(format!(
            "* The critical path has {}.",
            count(critical.len(), "task")
        ));
    }
    screen
}

fn name(task: &Brief) -> String {
    task.alias
        .as_ref()
        .map_or(task.id.to_string(), ToString::to_string)
}

/// The two lines of a task's box, still to be escaped.
fn box_lines(shown: &GraphTask) -> [String; 2] {
    let place = match shown.slot {
        Slot::Stage(_) if shown.has_open_children => "parent".to_owned(),
        Slot::Stage(stage) => format!("stage {stage}"),
        Slot::Deferred => "put off".to_owned(),
        Slot::Stuck => "stuck".to_owned(),
    };
    let title = printable(&clip(&shown.task.title, BOX_CHARACTERS)).into_owned();
    [title, format!("{} · {place}", name(&shown.task))]
}

#[derive(Clone, Copy)]
enum Arrow {
    Needs,
    Critical,
    PartOf,
}

/// Each arrow leads from what is done first to what waits for it.
fn arrows(graph: &Graph) -> Vec<(TaskId, Arrow, TaskId)> {
    let critical: HashSet<_> = graph.critical_path.windows(2).collect();
    let mut arrows = Vec::new();
    for shown in &graph.tasks {
        let id = shown.task.id;
        for need in &shown.needs {
            let is_critical = critical.contains(&[*need, id][..]);
            arrows.push((
                *need,
                if is_critical {
                    Arrow::Critical
                } else {
                    Arrow::Needs
                },
                id,
            ));
        }
        arrows.extend(shown.parent.map(|parent| (id, Arrow::PartOf, parent)));
    }
    arrows
}

fn mermaid(graph: &Graph, critical: &HashSet<TaskId>) -> String {
    // Mermaid reads HTML, Markdown and its own directives in a label, so any sign that could begin
    // one is written as a character code.
    let escaped = |line: String| -> String {
        let escape = |c: char| {
            if c.is_ascii_punctuation() && !",.-/()'?!".contains(c) {
                format!("#{};", u32::from(c))
            } else {
                c.to_string()
            }
        };
        line.chars().map(escape).collect()
    };
    let node = |id: TaskId| format!("t_{}", id.body());
    let mut lines = Vec::new();
    let mut classes = Vec::new();
    for shown in &graph.tasks {
        let id = shown.task.id;
        let [title, about] = box_lines(shown).map(escaped);
        lines.push(format!("{}[\"{title}<br>{about}\"]", node(id)));
        classes.extend(shown.is_ready.then(|| format!("class {} ready", node(id))));
        classes.extend(
            critical
                .contains(&id)
                .then(|| format!("class {} critical", node(id))),
        );
    }
    for (from, arrow, to) in arrows(graph) {
        let arrow = match arrow {
            Arrow::Needs => "-->",
            Arrow::Critical => "==>",
            Arrow::PartOf => "-.->",
        };
        lines.push(format!("{} {arrow} {}", node(from), node(to)));
    }
    lines.push("classDef ready fill:#dafbe1,color:#1c2128".to_owned());
    lines.push("classDef critical stroke:#cf222e,stroke-width:3px".to_owned());
    lines.extend(classes);
    format!("flowchart LR\n  {}\n", lines.join("\n  "))
}

fn dot(graph: &Graph, critical: &HashSet<TaskId>) -> String {
    const CRITICAL: &str = "color=\"#cf222e\", penwidth=3";
    let escaped = |line: String| {
        line.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
    };
    let mut lines = vec!["rankdir=LR".to_owned(), "node [shape=box]".to_owned()];
    for shown in &graph.tasks {
        let id = shown.task.id;
        let [title, about] = box_lines(shown).map(escaped);
        let mut attributes = vec![format!("label=\"{title}\\n{about}\"")];
        attributes.extend(
            shown
                .is_ready
                .then(|| "style=filled, fillcolor=\"#dafbe1\"".to_owned()),
        );
        attributes.extend(critical.contains(&id).then(|| CRITICAL.to_owned()));
        lines.push(format!("\"{id}\" [{}]", attributes.join(", ")));
    }
    for (from, arrow, to) in arrows(graph) {
        let attributes = match arrow {
            Arrow::Needs => String::new(),
            Arrow::Critical => format!(" [{CRITICAL}]"),
            Arrow::PartOf => " [style=dashed]".to_owned(),
        };
        lines.push(format!("\"{from}\" -> \"{to}\"{attributes}"));
    }
    for tasks in work_by_stage(graph).values() {
        let ids: String = tasks
            .iter()
            .map(|shown| format!(" \"{}\"", shown.task.id))
            .collect();
        lines.push(format!("{{ rank=same;{ids} }}"));
    }
    format!("digraph plan {{\n  {}\n}}\n", lines.join("\n  "))
}
