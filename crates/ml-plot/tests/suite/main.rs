//! The tests of the pictures, in one binary.

mod geometry;
mod limits;
mod text;

use ml_plot::*;
use roxmltree::Document;

/// One of every picture, with `label` wherever a user's text can go and `x` and `y` as its numbers.
fn every_picture(label: &str, x: &[f64], y: &[f64]) -> Vec<Picture> {
    let (n, axes) = (x.len(), [label; 2]);
    let (points, line) = (Points { name: label, x, y }, [Line::new(label, x, y)]);
    let groups: Vec<i32> = (0..n as i32).map(|row| row % 4 - 1).collect();
    let classes: Vec<u32> = (0..n as u32).map(|row| row % 2).collect();
    let labels = [label.to_owned(), format!("{label}2")];
    let cells = vec![vec![x[0], y[0]], vec![y[n - 1], x[n - 1]]];
    let named: Vec<Bar> =
        x.iter().zip(y).map(|(&x, &y)| Bar::new(label, x).interval(x, y)).collect();
    let height = |at: usize| if y[at].is_finite() { y[at] } else { 0.0 };
    let previous = |at: usize| if at == 1 { 0 } else { n + at - 2 };
    let chain: Vec<_> =
        (1..n).map(|at| [at as f64, previous(at) as f64, height(at), 0.0]).collect();
    let node = |depth| Node {
        depth,
        condition: label.into(),
        outcome: label.into(),
        class: None,
        goes_on: true,
    };
    let rows = Labelled { x, y, classes: &classes };
    let regions = Regions { axes, labels: &labels, training: rows, test: rows, support: &[0] };
    let pictures = [
        fitted_curve(axes, &line[0].clone().band(label, x.into(), y.into()), points, Some(points)),
        predicted_against_actual(label, x, y),
        residuals(label, x, y),
        Ok(qq(x)),
        regions.draw(|x, y| Ok(x.iter().zip(y).map(|(x, y)| u32::from(x > y)).collect())),
        confusion_matrix(&labels, &cells),
        roc(&line),
        precision_recall(&line, Some(x[0])),
        cap(&line, x[0]),
        calibration(&line),
        Ok(bars(label, label, &named)),
        Ok(dots(label, Axis::shares(label), &named)),
        tree(&[node(0), node(1), node(1)]),
        losses(label, x, y, Some(1)),
        lines(label, label, Axis::whole(label), &line),
        clusters(axes, [x, y], &groups, &[[x[0], y[0]]]),
        elbow(x, y, 1),
        silhouettes(x, &groups),
        Ok(k_distances(x, 4, y[0])),
        dendrogram(&chain, &groups),
        ordered_heat_map(&chain, &groups, &[(label, x)]),
        Ok(scree(x)),
        heat_map(label, axes, &labels, &labels, &cells),
        scatter(label, axes, points, Some(points)),
        Ok(histogram(label, label, x, Some((label, y[0])))),
        rules(x, y, x),
    ];
    pictures.into_iter().map(Result::unwrap).collect()
}

/// Each text as it is shown, with its place.
fn texts(picture: &Picture) -> Vec<(String, [f64; 2])> {
    let svg = picture.svg();
    let document = Document::parse(&svg).unwrap();
    let elements = document.descendants().filter(|node| node.has_tag_name("text"));
    let read = |node: roxmltree::Node<'_, '_>| {
        let shown =
            node.children().filter(|child| child.is_text()).filter_map(|child| child.text());
        (shown.collect(), ["x", "y"].map(|name| node.attribute(name).unwrap().parse().unwrap()))
    };
    elements.map(read).collect()
}

fn shown(picture: &Picture) -> Vec<String> {
    texts(picture).into_iter().map(|text| text.0).collect()
}

fn circles(picture: &Picture) -> Vec<[f64; 2]> {
    let svg = picture.svg();
    let document = Document::parse(&svg).unwrap();
    let elements = document.descendants().filter(|node| node.has_tag_name("circle"));
    elements
        .map(|node| ["cx", "cy"].map(|name| node.attribute(name).unwrap().parse().unwrap()))
        .collect()
}

fn plain(x: &[f64], y: &[f64]) -> Picture {
    scatter("", ["", ""], Points { name: "", x, y }, None).unwrap()
}
