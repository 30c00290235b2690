//! The rules for names and accounts.

use everzone_world::{Account, Name};

#[test]
fn a_name_is_1_to_32_bytes_without_nul() {
    for good in ["a", &"x".repeat(32), &"é".repeat(16)] {
        assert_eq!(good.parse::<Name>().unwrap().as_str(), good);
    }
    for bad in ["", &"x".repeat(33), &"é".repeat(17), "a\0"] {
        assert!(bad.parse::<Name>().is_err(), "{bad:?}");
    }
}

#[test]
fn spellings_that_differ_by_case_or_unicode_form_share_an_account() {
    let same = [
        ("Ada", "aDA"),
        ("Ｚoë", "zoe\u{308}"),
        ("ΟΔΟΣ", "οδο\u{3c2}"),
        ("STRASSE", "straße"),
        ("STRAẞE", "straße"),
    ];
    for (a, b) in same {
        let account: Account = a.parse().unwrap();
        assert_eq!(b.parse(), Ok(account));
        assert_eq!(account.to_string().parse(), Ok(account));
    }
    assert_ne!("zoe".parse::<Account>(), "zoë".parse());
}

#[test]
fn names_in_any_script_are_allowed() {
    for name in ["लक्ष्मी", "น้ำผึ้ง", "தமிழ்", "李 小龙", "İpek", "a-b_9"]
    {
        assert!(name.parse::<Account>().is_ok(), "{name}");
    }
}

#[test]
fn names_with_controls_slashes_or_unseen_characters_are_refused() {
    let plain = ["", " ", " a", "a ", "a/b", "a\\b", "a／b", "..", "a\n", "a\u{7f}", "\u{301}a"];
    let unseen = ["a\u{200b}", "a\u{202e}", "a\u{fe0f}", "a\u{34f}", "a\u{e0100}", "\u{3164}"];
    for name in plain.into_iter().chain(unseen) {
        assert!(name.parse::<Account>().is_err(), "{name:?}");
    }
}
