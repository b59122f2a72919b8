//! How the board looks. Colours are the terminal's own, so they suit a light one and a dark one alike.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Padding, Paragraph, Wrap};

use super::app::{App, Prompt};
use super::rows::{self, Tab};
use crate::front::screen::{self, Tone};

const HELP: &str = "\
j k ↓ ↑     Move; g and G go to the ends
h l ← →     Change the view; so do Tab and 1 to 5
J K         Scroll the details
Enter       Show or hide a task's steps
Space       Tick or untick a step
x           Cut a task or a step
p  P        Paste it on this row's owner, or on a name that you type
a  d        Approve or deny a task at your gate
n           Nudge this row's agent
r           Reply, or write to this row's agent
/  Esc      Search; clear the search and the cut
q           Quit";
/// From this width on, the details stand beside the list rather than below it.
const WIDE: u16 = 120;

fn line(spans: &[screen::Span], colour: bool) -> Line<'_> {
    let style = |tone| match tone {
        Tone::Strong => Style::new().bold(),
        Tone::Faint => Style::new().dim(),
        Tone::Bad if !colour => Style::new().bold(),
        Tone::Plain => Style::new(),
        _ if !colour => Style::new(),
        Tone::Id => Color::Yellow.into(),
        Tone::Name => Color::Magenta.into(),
        Tone::Good => Color::Green.into(),
        Tone::Busy => Color::Cyan.into(),
        Tone::Bad => Color::Red.into(),
    };
    spans.iter().map(|span| Span::styled(span.text(), style(span.tone))).collect()
}

pub fn draw(frame: &mut Frame<'_>, app: &mut App, colour: bool) {
    let [totals, tabs, body, footer] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Length(2),
        Constraint::Fill(1),
        Constraint::Length(1),
    ])
    .areas(frame.area());
    let mut head = screen::Screen::default();
    head.line(
        rows::totals(&app.overview.totals)
            .into_iter()
            .chain([Tone::Faint.maybe(app.read_only.then_some(" read-only"))]),
    );
    frame.render_widget(line(&head.lines()[0], colour), totals);

    let title = |(n, tab): (usize, Tab)| {
        let waiting =
            Some(app.overview.attention.len()).filter(|waiting| tab == Tab::Attention && *waiting > 0);
        let title = Span::raw(format!(
            " {n} {}{} ",
            tab.title(),
            waiting.map(|it| format!(" ({it})")).unwrap_or_default()
        ));
        let title = if waiting.is_some() && colour { title.red() } else { title };
        if tab == app.tab { title.bold().reversed() } else { title }
    };
    let rule = Block::new().border_style(Style::new().dim());
    frame.render_widget(
        Paragraph::new(Line::from_iter((1..).zip(Tab::ALL).map(title)))
            .block(rule.clone().borders(Borders::BOTTOM)),
        tabs,
    );

    if app.shows_help || app.version.is_none() {
        frame.render_widget(
            Paragraph::new(if app.shows_help { HELP } else { rows::BEGIN })
                .block(Block::new().padding(Padding::uniform(1))),
            body,
        );
    } else {
        let ([list, detail], border) = match body.width >= WIDE {
            true => (
                Layout::horizontal([Constraint::Percentage(60), Constraint::Fill(1)]).areas(body),
                Borders::LEFT,
            ),
            false => {
                let rows =
                    u16::try_from(app.rows.len()).unwrap_or(u16::MAX).clamp(1, (body.height / 2).max(1));
                (Layout::vertical([Constraint::Length(rows), Constraint::Fill(1)]).areas(body), Borders::TOP)
            }
        };
        draw_list(frame, app, list, colour);
        let shown =
            app.detail.iter().filter(|_| app.target().is_some()).flat_map(|(_, screen)| screen.lines());
        let text = Paragraph::new(shown.map(|spans| line(spans, colour)).collect::<Vec<_>>())
            .wrap(Wrap { trim: false });
        frame.render_widget(
            text.scroll((app.detail_scroll, 0)).block(rule.borders(border).padding(Padding::left(2))),
            detail,
        );
    }
    frame.render_widget(line(&[status(app)], colour), footer);
}

/// Only the rows in sight are built, so a long list costs no more than a short one.
fn draw_list(frame: &mut Frame<'_>, app: &mut App, area: Rect, colour: bool) {
    let height = usize::from(area.height.max(1));
    app.top = app
        .top
        .min(app.rows.len().saturating_sub(height))
        .clamp((app.selected + 1).saturating_sub(height), app.selected);
    if app.rows.is_empty() {
        frame.render_widget(
            Line::raw(if app.tab == Tab::Attention { "  Nothing needs you." } else { "  Nothing here." })
                .dim(),
            area,
        );
    }
    for ((at, spans), row) in app.lines.lines().iter().enumerate().skip(app.top).zip(area.rows()) {
        let is_cut = app.cut.as_ref().is_some_and(|(cut, _)| *cut == app.rows[at].target);
        let mut line = line(spans, colour);
        line.spans.iter_mut().filter(|_| at == app.selected).for_each(|span| span.style = Style::new());
        line.spans.insert(
            0,
            Span::raw(if is_cut {
                "✂ "
            } else if at == app.selected {
                "> "
            } else {
                "  "
            }),
        );
        frame.render_widget(if at == app.selected { line.reversed() } else { line }, row);
    }
}

fn status(app: &App) -> screen::Span {
    match (&app.prompt, &app.status) {
        (Some((Prompt::Search, text)), _) => Tone::Strong.of(format!("/{text}▏")),
        (Some((Prompt::Owner, text)), _) => Tone::Strong.of(format!("Give it to: {text}▏")),
        (Some((Prompt::Denial(_), text)), _) => Tone::Strong.of(format!("Deny, because: {text}▏")),
        (Some((Prompt::Reply(to, _), text)), _) => Tone::Strong.of(format!("To {to}: {text}▏")),
        (None, Some(status)) => status.clone(),
        _ if app.cut.is_some() => {
            Tone::Busy.of("Cut. Go to the new owner and press p, or press P to type a name.")
        }
        _ if !app.search.is_empty() => Tone::Busy.of(format!("Showing /{}. Esc clears it.", app.search)),
        _ if app.read_only => Tone::Faint.of("? keys  / search  Enter steps  q quit"),
        _ => Tone::Faint.of("? keys  / search  Enter steps  x cut  p paste  a approve  n nudge  q quit"),
    }
}

#[cfg(test)]
mod tests;
