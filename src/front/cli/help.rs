//! The list of commands in `git handoff -h`. Clap would print it as one column of fifty.

use std::fmt::Write;

use clap::Command;

use crate::front::invocation::CommandGroup;

/// Gives `top` a help that lists its commands under the headings of their groups.
pub fn with_groups(top: Command, groups: &[CommandGroup]) -> Command {
    let heading = *top.get_styles().get_header();
    let literal = *top.get_styles().get_literal();
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for group in groups {
        let _ = writeln!(template, "\n{heading}{}:{heading:#}", group.heading);
        for command in group.commands_of(&top) {
            let name = command.get_name();
            let about = command.get_about().unwrap_or_default();
            let _ = writeln!(template, "  {literal}{name:10}{literal:#}  {about}");
        }
    }
    let _ = write!(
        template,
        "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    );
    top.help_template(template)
}
