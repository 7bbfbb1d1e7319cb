use mhp::lab::directory::{Directory, Entry, Search};
use serde_json::json;

use crate::{bench, cards, entry, found};

#[test]
fn more_mentions_rank_higher_and_ties_go_by_id() {
    assert_eq!(found(&bench(), "HEATS!"), ["hot", "pcr-1", "pcr-2"]);
}

#[test]
fn a_score_is_bm25() {
    let cards = [json!({"id": "a", "notes": "x x y"}), json!({"id": "b"})];
    let directory: Directory = cards.into_iter().map(entry).collect();
    // ln 2 * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 4 / 2.5))
    assert_eq!(directory.search(&"x".into()).unwrap()[0].score, Some(0.815));
}

#[test]
fn words_are_whole_unstemmed_runs_of_letters_and_digits() {
    let directory = bench();
    assert_eq!(found(&directory, "protocol"), ["pcr-1", "pcr-2"]);
    assert_eq!(found(&directory, "7890"), ["hot"]);
    assert_eq!(found(&directory, "µSpectrophotometry"), ["arm"]);
    assert!(found(&directory, "plate pectrophotometry none null").is_empty());
}

#[test]
fn a_query_without_words_lists_by_id() {
    assert_eq!(found(&bench(), "?"), ["arm", "hot", "pcr-1", "pcr-2"]);
}

#[test]
fn filters_apply_before_the_limit() {
    let only = |change: fn(&mut Search)| {
        let mut search = Search::default();
        change(&mut search);
        found(&bench(), search)
    };
    assert_eq!(
        only(|it| it.location = Some("AY 3".into())),
        ["hot", "pcr-2"]
    );
    assert_eq!(
        only(|it| it.tags = vec!["dna".into(), "heat".into()]),
        ["hot"]
    );
    assert!(only(|it| it.class = Some("thermo".into())).is_empty());
    let first = only(|it| (it.class, it.limit) = (Some("thermocycler".into()), 1));
    assert_eq!(first, ["pcr-1"]);
}

#[test]
fn a_directory_that_was_edited_ranks_like_one_built_afresh() {
    let all: Vec<Entry> = serde_json::from_value(cards::manifest(300).into()).unwrap();
    let mut edited: Directory = all[..200].iter().cloned().collect();
    assert!(all[..100].iter().all(|it| edited.remove(it.id())));
    assert!(!edited.remove(all[0].id()));
    edited.extend(all[150..].iter().cloned());

    let fresh: Directory = all[100..].iter().cloned().collect();
    for query in ["cooled plates", "00007 00107 lid", ""] {
        let search = Search {
            limit: 300,
            ..query.into()
        };
        assert_eq!(
            edited.search(&search).unwrap(),
            fresh.search(&search).unwrap()
        );
    }
}

#[test]
fn a_card_needs_an_id() {
    let error = Entry::new(json!({"class": "pump"}), "stdio:pump").unwrap_err();
    assert!(error.to_string().contains("`id`"), "{error}");
}
