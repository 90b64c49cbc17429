//! The table, the parsers and the ranking, against published facts and as properties.

use fatbin_format::bundle::{self, Bundle};
use fatbin_format::code_object::{CodeObject, Format, Header};
use fatbin_format::processor::{AMD, Kind, name_of_kfd_version};
use fatbin_format::rank::{Fit, rank};
use fatbin_format::{Feature, TargetId, Version};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().skip(1).map(|row| row.split('\t').collect())
}

fn header(target: TargetId) -> Header {
    Header {
        target,
        format: Format::CodeObject(6),
    }
}

#[test]
fn the_processor_table_matches_the_published_one() {
    let published: Vec<_> = rows(include_str!("data/processors.tsv")).collect();
    assert_eq!(published.len(), AMD.len());
    for (row, amd) in published.iter().zip(AMD) {
        assert_eq!(
            (row[0], row[1] == "generic"),
            (amd.name, amd.kind == Kind::Generic)
        );
        assert_eq!(row[2], format!("{:#x}", amd.mach));
        assert_eq!(
            Some(row[3]).filter(|family| family.starts_with("gfx")),
            amd.family
        );
        assert_eq!(
            [row[4] == "yes", row[5] == "yes"],
            [amd.has(Feature::Xnack), amd.has(Feature::Sramecc)]
        );
        assert_eq!(
            row[6],
            amd.wave_sizes
                .iter()
                .map(u32::to_string)
                .collect::<Vec<_>>()
                .join(",")
        );
        assert_eq!(row[7], amd.wave_sizes[0].to_string());
        assert!(
            row[9]
                .parse()
                .map_or(amd.kind == Kind::Generic, |version| name_of_kfd_version(
                    version
                ) == amd.name)
        );
        assert_eq!(row[10].trim_start_matches('-'), amd.products.join("; "));
    }
}

#[test]
fn every_row_of_the_selection_table_holds() {
    for row in rows(include_str!("data/selection.tsv")) {
        let shipped: Vec<_> = row[1]
            .split(',')
            .map(|id| header(id.parse().unwrap()))
            .collect();
        let ranking = rank(&row[0].parse().unwrap(), None, &shipped);
        let best = ranking
            .candidates
            .iter()
            .find(|(_, fit)| *fit != Fit::Guess);
        assert_eq!(
            best.map_or("none".into(), |&(index, _)| shipped[index]
                .target
                .to_string()),
            row[2],
            "{row:?}"
        );
    }
}

#[test]
fn ptx_is_read_for_its_parameters_externals_and_recursion() {
    let ptx = "// .entry commented(\n.version 7.0\n.target sm_80, debug
        .extern .func (.param .b32 result) missing (.param .b64 argument);
        .extern .shared .align 16 .b8 tile[];
        .func again() { call.uni again, (); }
        .func leaf() { ret; }
        .visible .entry flat(.param .u8 a, .param .align 8 .b8 b[24], .param .u64 .ptr .align 1 c) { { call leaf, (); } }
        .visible .entry deep() .maxntid 64, 1, 1 { call.uni (r), again, (); }
        .visible .entry pointed() { call (r), %rd1, (), prototype; }";
    let object = CodeObject::parse(ptx.as_bytes()).unwrap();
    assert_eq!(
        (
            object.header.runtime_needed(),
            &object.undefined_symbols[..]
        ),
        (Version(11, 0), &["missing".to_owned()][..])
    );
    let arguments: Vec<_> = object.kernels[0]
        .arguments
        .iter()
        .map(|it| (it.offset, it.size, it.is_pointer))
        .collect();
    assert_eq!(arguments, [(0, 1, false), (8, 24, false), (32, 8, true)]);
    assert_eq!(
        object
            .kernels
            .iter()
            .map(|kernel| kernel.uses_dynamic_stack)
            .collect::<Vec<_>>(),
        [false, true, true]
    );
}

#[test]
fn a_bundle_past_the_limit_is_not_written() {
    let (id, large) = ("gfx1100".parse().unwrap(), vec![0; 400 << 20]);
    let error = bundle::write(&[(&id, &large[..]); 3])
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("1 GiB") && error.contains("generic"),
        "{error}"
    );
}

fn any_target() -> impl Strategy<Value = TargetId> {
    let names = AMD
        .iter()
        .map(|amd| amd.name)
        .chain(["gfx1199", "gfx1099", "sm_35", "sm_75", "sm_90"])
        .collect::<Vec<_>>();
    (prop::sample::select(names), any::<[Option<bool>; 2]>()).prop_map(|(name, settings)| {
        let features = Feature::ALL
            .into_iter()
            .zip(settings)
            .filter(|_| name.starts_with("gfx"));
        features.fold(TargetId::bare(name).unwrap(), |id, (feature, setting)| {
            id.with_feature(feature, setting)
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_target_id_survives_being_printed_and_pasted(id in any_target()) {
        let pasted = format!(" {}--{id} ", id.vendor().triple()).to_uppercase();
        prop_assert_eq!(pasted.parse(), Ok(id));
    }

    #[test]
    fn ranking_ignores_the_order_of_the_list(
        device in any_target(),
        (list, shuffled) in prop::collection::vec(any_target().prop_map(header), 0..120)
            .prop_flat_map(|list| (Just(list.clone()), Just(list).prop_shuffle())),
    ) {
        let ranked = |list: &[Header]| rank(&device, None, list).candidates.iter().map(|&(index, _)| list[index].clone()).collect::<Vec<_>>();
        prop_assert_eq!(ranked(&list), ranked(&shuffled));
    }

    #[test]
    fn bundles_round_trip_one_after_another_and_no_cut_one_is_taken(
        objects in prop::collection::btree_map(any_target(), prop::collection::vec(any::<u8>(), 1..200), 1..6),
        cut in any::<prop::sample::Index>(),
    ) {
        let entries: Vec<_> = objects.iter().map(|(id, bytes)| (id, &bytes[..])).collect();
        let forms = [bundle::write(&entries).unwrap(), bundle::write_plain(&entries).unwrap()];
        let section = forms.join(&[0; 5][..]);
        let read: Vec<_> = Bundle::parse_all(&section).collect::<Result<_, _>>().unwrap();
        prop_assert_eq!(read.len(), 2);
        for (bundle, bytes) in read.iter().zip(&forms) {
            let found: Vec<(TargetId, _)> = bundle.entries().map(|(id, bytes)| (id.parse().unwrap(), bytes.to_vec())).collect();
            prop_assert!(found.is_sorted_by_key(|(id, _)| (id.vendor(), id.is_generic())));
            prop_assert_eq!(&found.into_iter().collect::<std::collections::BTreeMap<_, _>>(), &objects);
            prop_assert!(Bundle::parse(&bytes[..cut.index(bytes.len())]).is_err());
        }
    }
}
