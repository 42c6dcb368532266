//! Inputs that other libraries have got wrong.

use ml_cluster::{Agglomerative, Dbscan, Division, Divisive, Hdbscan, HierarchyModel, Linkage};
use ml_core::{Context, ErrorKind, file};

use crate::{close, rows};

fn linked(linkage: Linkage) -> Agglomerative {
    Agglomerative::new().linkage(linkage)
}

#[test]
fn a_deep_hierarchy_needs_no_stack() {
    let work = || {
        let x: Vec<_> = (0..20_000).map(|i| [f64::from(i * i)]).collect();
        let model = linked(Linkage::Single).n_clusters(3).fit(&x).unwrap().into_inner();
        assert_eq!(model.labels()[19_996..], [0, 0, 1, 2]);
        assert_eq!(model.dendrogram().leaf_order()[0], 19_999);
        assert!(format!("{:?}", model.clone()).contains("39997"));
        let loaded: HierarchyModel = file::from_bytes(&file::to_bytes(&model).unwrap()).unwrap();
        assert_eq!(loaded, model);
        assert_eq!(Hdbscan::new().fit(&x).unwrap().labels().len(), 20_000);
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).stack_size(256 << 10);
    pool.build().unwrap().install(work);
}

#[test]
fn an_offset_cancels_nothing() {
    let x = [0.0, 1.0, 7.0, 8.0].map(|value| [1e9 + value]);
    assert_eq!(Dbscan::new().eps(1.5).min_samples(2).fit(&x).unwrap().labels(), [0, 0, 1, 1]);
    let model = linked(Linkage::Ward).fit(&[[20_000f32], [20_001.0]]).unwrap();
    assert_eq!(model.dendrogram().heights(), [1.0]);
}

#[test]
fn copies_of_one_row_are_one_cluster() {
    let x = vec![[0.0; 2]; 60_000];
    for settings in [Dbscan::new().eps(1.0).min_samples(5), Dbscan::new()] {
        assert!(settings.fit(&x).unwrap().labels().iter().all(|&label| label == 0));
    }
    for linkage in [Linkage::Single, Linkage::Ward, Linkage::Centroid] {
        assert_eq!(linked(linkage).fit(&x[..10_000]).unwrap().n_clusters(), 1);
    }
    assert_eq!(Divisive::new().fit(&x).unwrap().n_clusters(), 1);
}

#[test]
fn huge_distances_are_right_or_refused() {
    let model = linked(Linkage::Single).fit(&[[0.0], [1e200], [3e200]]).unwrap();
    let heights = model.dendrogram().heights();
    assert!(close(heights[0], 1e200) && close(heights[1], 2e200));
    let x = [[-1.7e308], [1.6e308], [1.7e308]];
    for linkage in [Linkage::Single, Linkage::Average, Linkage::Complete, Linkage::Ward] {
        assert_eq!(linked(linkage).fit(&x).unwrap_err().kind(), ErrorKind::Numerical);
    }
}

#[test]
fn many_rows_take_linear_memory_or_are_refused() {
    let x = rows(0, 200_000, 2, false);
    assert_eq!(linked(Linkage::Single).n_clusters(4).fit(&x).unwrap().n_clusters(), 4);
    for linkage in [Linkage::Complete, Linkage::Average] {
        let error = linked(linkage).fit(&x).unwrap_err();
        assert!(error.to_string().starts_with("200000 rows are past the limit of 50000"));
    }
    let error = Divisive::new().method(Division::Diana).fit(&x).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn a_value_that_is_no_distance_is_named() {
    for bad in [f64::NAN, -1.0, f64::INFINITY] {
        let distance = |a, b| if (a, b) == (1, 3) { bad } else { 1.0 };
        let error = linked(Linkage::Average).fit_by(5, distance, &Context::new()).unwrap_err();
        assert!(error.to_string().starts_with(&format!("rows 1 and 3 are {bad} apart")));
    }
    let error = linked(Linkage::Ward).fit_by(5, |_, _| 1.0, &Context::new()).unwrap_err();
    assert!(error.to_string().contains("need the Euclidean distance"));
}
