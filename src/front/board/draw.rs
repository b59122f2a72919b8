//! How the board looks. Colours are the terminal's own, so they suit a light one and a dark one
//! alike.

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
    spans
        .iter()
        .map(|span| Span::styled(span.text(), style(span.tone)))
        .collect()
}

pub fn draw(frame: &mut Frame<'_>, app: &mut App, colour: bool) {
    let heights = [
        Constraint::Length(1),
        Constraint::Length(2),
        Constraint::Fill(1),
        Constraint::Length(1),
    ];
    let [totals, tabs, body, footer] = Layout::vertical(heights).areas(frame.area());

    let mut figures = rows::totals(&app.overview.totals);
    if app.read_only {
        figures.push(Tone::Faint.of(" read-only"));
    }
    let mut head = screen::Screen::default();
    head.line(figures);
    frame.render_widget(line(&head.lines()[0], colour), totals);
    frame.render_widget(
        Paragraph::new(tab_titles(app, colour)).block(rule(Borders::BOTTOM)),
        tabs,
    );

    if app.shows_help || app.version.is_none() {
        let text = Paragraph::new(if app.shows_help { HELP } else { rows::BEGIN });
        frame.render_widget(text.block(Block::new().padding(Padding::uniform(1))), body);
    } else if body.width >= WIDE {
        let [list, details] =
            Layout::horizontal([Constraint::Percentage(60), Constraint::Fill(1)]).areas(body);
        draw_list(frame, app, list, colour);
        frame.render_widget(detail_pane(app, Borders::LEFT, colour), details);
    } else {
        let rows = u16::try_from(app.rows.len())
            .unwrap_or(u16::MAX)
            .clamp(1, (body.height / 2).max(1));
        let [list, details] =
            Layout::vertical([Constraint::Length(rows), Constraint::Fill(1)]).areas(body);
        draw_list(frame, app, list, colour);
        frame.render_widget(detail_pane(app, Borders::TOP, colour), details);
    }
    frame.render_widget(line(&[status(app)], colour), footer);
}

fn rule(side: Borders) -> Block<'static> {
    Block::new().borders(side).border_style(Style::new().dim())
}

fn tab_titles(app: &App, colour: bool) -> Line<'static> {
    let waiting = app.overview.attention.len() + app.overlaps.len();
    let title = |(key, tab): (usize, Tab)| {
        let title = if tab == Tab::Attention && waiting > 0 {
            let title = Span::raw(format!(" {key} {} ({waiting}) ", tab.title()));
            if colour { title.red() } else { title }
        } else {
            Span::raw(format!(" {key} {} ", tab.title()))
        };
        if tab == app.tab {
            title.bold().reversed()
        } else {
            title
        }
    };
    (1..).zip(Tab::ALL).map(title).collect()
}

fn detail_pane(app: &App, side: Borders, colour: bool) -> Paragraph<'_> {
    let lines = match (&app.detail, app.target()) {
        (Some((_, screen)), Some(_)) => screen
            .lines()
            .iter()
            .map(|spans| line(spans, colour))
            .collect(),
        _ => Vec::new(),
    };
    Paragraph::new(lines)
        .wrap(Wrap { trim: false })
        .scroll((app.detail_scroll, 0))
        .block(rule(side).padding(Padding::left(2)))
}

/// Only the rows in sight are built, so a long list costs no more than a short one.
fn draw_list(frame: &mut Frame<'_>, app: &mut App, area: Rect, colour: bool) {
    if app.rows.is_empty() {
        let text = if app.tab == Tab::Attention {
            "  Nothing needs you."
        } else {
            "  Nothing here."
        };
        return frame.render_widget(Line::raw(text).dim(), area);
    }
    let height = usize::from(area.height.max(1));
    let last_page = app.rows.len().saturating_sub(height);
    app.top = app
        .top
        .min(last_page)
        .clamp((app.selected + 1).saturating_sub(height), app.selected);

    for ((at, spans), row) in app
        .lines
        .lines()
        .iter()
        .enumerate()
        .skip(app.top)
        .zip(area.rows())
    {
        let is_selected = at == app.selected;
        let mark = match &app.cut {
            Some((cut, _)) if *cut == app.rows[at].target => "✂ ",
            _ if is_selected => "> ",
            _ => "  ",
        };
        let mut line = if is_selected {
            Line::from_iter(spans.iter().map(screen::Span::text)).reversed()
        } else {
            line(spans, colour)
        };
        line.spans.insert(0, Span::raw(mark));
        frame.render_widget(line, row);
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
        _ if !app.search.is_empty() => {
            Tone::Busy.of(format!("Showing /{}. Esc clears it.", app.search))
        }
        _ if app.read_only => Tone::Faint.of("? keys  / search  Enter steps  q quit"),
        _ => Tone::Faint
            .of("? keys  / search  Enter steps  x cut  a approve  r reply  n nudge  q quit"),
    }
}

#[cfg(test)]
mod tests;
