use crate::plain::Plain;
use crate::store::standings;
use mayread::access::Standing::{self, Readable, Unreadable};
use mayread::gate::candidates::{Candidates, Row, check_list};
use mayread::gate::receipt::Receipt;
use mayread::gate::reply::{Reply, Standings};
use mayread::reason::Reason::{self, *};
use serde_json::{Value as Json, json};

fn reply(allowed: Plain, catalog: Option<Json>) -> Reply<Plain> {
    Reply {
        tenant_id: plain!("t"),
        ids: plain!(["a", "b"]),
        allowed,
        has_authorizer: true,
        has_catalog: catalog.is_some(),
        catalog: plain!(catalog),
    }
}

fn both(standings: Result<Standings, Reason>) -> Result<[Standing; 2], Reason> {
    standings.map(|it| ["a", "b"].map(|id| it.of(id).unwrap().clone()))
}

fn row(id: Plain, identity: u8) -> Row<Plain> {
    Row { id, version: Plain::Undefined, bare: true, identity: identity.into() }
}

#[test]
fn readable_means_allowed_and_listed_under_the_tenant() {
    assert_eq!(both(reply(plain!(["b", "z"]), None).standings()), Ok([Unreadable, Readable(None)]));
    for row in [json!({"tenantId": "other"}), json!({"tenantId": null}), json!(null)] {
        let reply = |allowed| reply(allowed, Some(json!({"$map": {"a": {"tenantId": "t", "version": 2}, "b": row}})));
        let listed = Ok([Readable(Some("2".into())), Unreadable]);
        assert_eq!(both(reply(plain!({"$set": ["a", "b"]})).standings()), listed);
        assert_eq!(both(Reply { has_authorizer: false, ..reply(Plain::Undefined) }.listings()), listed);
        assert_eq!(both(reply(plain!([])).standings()), Ok([Unreadable, Unreadable]));
    }
}

#[test]
fn the_authorizer_may_give_versions_with_which_a_catalog_has_to_agree() {
    let items = || plain!([{"id": "a", "version": 2}, "b"]);
    let at = |version: &str| Readable(Some(version.into()));
    assert_eq!(both(reply(items(), None).listings()), Ok([at("2"), Readable(None)]));
    for (version, standing) in [(json!(2), at("2")), (json!(null), at("2")), (json!(3), Standing::Disputed)] {
        let rows = json!({"$map": {"a": {"tenantId": "t", "version": version}, "b": {"tenantId": "t", "version": 1}}});
        assert_eq!(both(reply(items(), Some(rows)).standings()), Ok([standing, at("1")]));
    }
    assert_eq!(both(reply(plain!([{"id": "b"}]), None).standings()), Ok([Unreadable, Readable(None)]));
    assert_eq!(both(reply(plain!([{"id": "a", "allowed": false}]), None).standings()), Err(AuthorizerFailed));
}

#[test]
fn a_reply_says_nothing_of_an_id_that_was_not_put_to_the_authorizer() {
    assert_eq!(reply(plain!(["a", "z"]), None).standings().unwrap().of("z"), Err(AuthorizerFailed));
}

#[test]
fn nonsense_is_a_failure_and_not_a_denial() {
    for allowed in [plain!("ab"), plain!([true, true]), plain!({"a": true}), Plain::Undefined, Plain::BrokenSet] {
        assert_eq!(both(reply(allowed, None).standings()), Err(AuthorizerFailed));
    }
    for catalog in [json!({}), json!({"$map": {"b": "t"}}), json!({"$map": {"a": {"tenantId": "t", "version": []}}})] {
        assert_eq!(both(reply(plain!(["a"]), Some(catalog)).standings()), Err(CatalogFailed));
    }
}

#[test]
fn a_list_has_at_most_1024_candidates() {
    let lists = [plain!(vec!["a"; 1024]), plain!(vec!["a"; 1025]), plain!("a")];
    assert_eq!(lists.map(|it| check_list(&it).is_ok()), [true, false, false]);
}

#[test]
fn a_selection_stops_at_its_limit_and_records_what_it_passed_over() {
    let chunk = Row { bare: false, version: plain!("old"), ..row(plain!("b"), 4) };
    let [a, none, b, again, c] = [("a", 0), ("", 1), ("b", 2), ("b", 2), ("c", 5)].map(|(id, n)| row(plain!(id), n));
    let candidates = Candidates::parse(&[a, none, b, again, chunk, c]).unwrap();
    assert_eq!(candidates.ids(), ["a", "b", "c"]);

    let select = |limit| candidates.select(&standings(&candidates.ids(), &["b@new"]), limit).unwrap();
    let used = json!([{"id": "b", "version": "new"}, {"id": "b", "version": "old"}]);
    for (limit, withheld) in [(2, json!(["a"])), (3, json!(["a", "c"]))] {
        let note = Receipt { allowed: true, ..Receipt::parse(&plain!({"used": used, "withheld": withheld})).unwrap() };
        assert_eq!((select(limit).allowed, select(limit).note), (vec![2, 4], note));
    }
    assert!(select(0).allowed.is_empty());
    assert_eq!(candidates.select(&standings(&["a", "b", "z"], &["b"]), 9).err(), Some(AuthorizerFailed));
}

#[test]
fn a_number_as_an_id_is_an_error_and_not_a_denial() {
    assert!(Candidates::parse(&[row(plain!("a"), 0), row(plain!(1), 1)]).err().unwrap().message.contains("convert"));
    assert!(Receipt::parse(&plain!({"used": [1]})).unwrap_err().message.contains("convert"));
    assert_eq!(both(reply(plain!({"$set": [1]}), None).standings()), Err(AuthorizerFailed));
    assert_eq!(both(reply(plain!(["a"]), Some(json!({"$map": {"1": {}}}))).standings()), Err(CatalogFailed));
    assert_eq!(both(reply(plain!({"$set": [1, "a"]}), None).standings()), Ok([Readable(None), Unreadable]));
}
