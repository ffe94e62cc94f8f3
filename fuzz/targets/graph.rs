//! Compression follows its rule and leaves a compressible graph, whose cover keeps its bound.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sureline_core::Cancel;
use sureline_core::edgels::graph::invariants::{check_compression, check_cover};
use sureline_core::edgels::graph::{Edgel, Graph, Rule, Space};
use sureline_fuzz::on_this_thread;

const MOST_EDGELS: usize = 16;

/// On a lattice, so that segments often touch and likelihoods tie.
fn edgel([x, y, turn, width, scale, likelihood]: [u8; 6]) -> Edgel {
    let (sine, cosine) = (f64::from(turn % 32) * std::f64::consts::PI / 16.0).sin_cos();
    Edgel {
        at: [f64::from(x % 64) / 8.0, f64::from(y % 48) / 8.0],
        tangent: [cosine, sine],
        width: f64::from(2 + width % 8) / 8.0,
        scale: f64::from(scale % 16) / 8.0,
        scale_width: 1.0 + f64::from(scale / 128) / 4.0,
        likelihood: f64::from(likelihood % 8),
    }
}

fuzz_target!(|input: ([bool; 2], u8, [u16; MOST_EDGELS], &[u8])| {
    let ([in_scale_space, published], reach, dropped, bytes) = input;
    let space = [Space::Plane, Space::Scale][usize::from(in_scale_space)];
    let rule = [Rule::Greedy, Rule::Published][usize::from(published)];
    let chunks = bytes.as_chunks().0.iter().take(MOST_EDGELS);
    let edgels: &[Edgel] = &chunks.copied().map(edgel).collect::<Vec<_>>();
    on_this_thread(|| {
        let count = edgels.len() as u32;
        let pairs = (0..count * count).map(|pair| [pair / count, pair % count]);
        let is_arc = |&arc: &[u32; 2]| {
            let [a, b] = arc.map(|end| edgels[end as usize].at);
            dropped[arc[0] as usize] >> arc[1] & 1 == 0
                && (a[0] - b[0]).hypot(a[1] - b[1]) < 2.0 + f64::from(reach % 4)
                && Graph::new(edgels, &[arc]).is_ok()
        };
        let arcs: Vec<_> = pairs.filter(is_arc).collect();
        let (graph, cancel) = (Graph::new(edgels, &arcs).unwrap(), &Cancel::default());
        let kept = graph.compress(space, rule, cancel).unwrap();
        check_compression(graph, space, rule, &kept).unwrap();
        let compressed = Graph::new(edgels, &kept).unwrap();
        assert!(compressed.is_compressible(space, cancel).unwrap());
        check_cover(compressed, &compressed.cover(cancel).unwrap()).unwrap();
    });
});
