use serde_json::{Value, json};

use crate::value;

/// As JSON, which tells 5 from 5.0.
fn number(language: &str, markup: &str) -> String {
    value("{ css = 'p', type = 'number' }", &format!("<html lang='{language}'><p>{markup}</p>")).unwrap().to_string()
}

#[test]
fn most_numbers_read_the_same_in_any_language() {
    for (markup, expected) in [
        ("$1,299.00", "1299"),
        ("$1,299.50", "1299.5"),
        ("1.299,50 €", "1299.5"),
        ("1 299,50", "1299.5"),
        ("1\u{A0}299,50", "1299.5"),
        ("12\u{202F}345\u{202F}678", "12345678"),
        ("1,234,567", "1234567"),
        ("1.234.567", "1234567"),
        ("1,234.567", "1234.567"),
        ("1.234,567", "1234.567"),
        ("1 234.567", "1234.567"),
        ("CHF 1'299.–", "1299"),
        ("1’299.95", "1299.95"),
        ("1.299,-", "1299"),
        ("1.299 €", "1299"),
        ("R$ 1.299", "1299"),
        ("kr. 1.299", "1299"),
        ("₹1,23,456", "123456"),
        ("₹12,34,56,789.50", "123456789.5"),
        ("12,5", "12.5"),
        ("12,50", "12.5"),
        ("£51.77", "51.77"),
        ("12€99", "12.99"),
        ("0.125", "0.125"),
        ("0,125", "0.125"),
        ("1234.567", "1234.567"),
        ("3.14159", "3.14159"),
        ("007", "7"),
        ("-5", "-5"),
        ("−5", "-5"),
        ("− 5", "-5"),
        ("-$5", "-5"),
        ("$-5", "-5"),
        ("-R$ 5,50", "-5.5"),
        ("Save (-20%)", "-20"),
        ("-0", "0"),
        ("Mug - $5", "5"),
        ("SKU-12", "12"),
        ("10-20", "10"),
        (".99", "0.99"),
        ("-$.99", "-0.99"),
        ("Rs. 499", "499"),
        ("Rs.499", "499"),
        ("more...5", "5"),
        ("In stock (22 available)", "22"),
        ("4.5 out of 5", "4.5"),
        ("It is 12.", "12"),
        ("1, 2, 3", "1"),
        ("2024 100", "2024"),
        ("5 10", "5"),
        ("1.2.3", "1.2"),
        ("￥１，２９９．５", "1299.5"),
        ("١٬٢٩٩٫٥", "1299.5"),
        ("۱۲۳", "123"),
        ("$12<sup>99</sup>", "12.99"),
        ("<sup>$</sup>1,299 <sup><b>99</b></sup>", "1299.99"),
        ("1.299<sup>,99 €</sup>", "1299.99"),
        ("12.<sup>99</sup>", "12.99"),
        ("12€<sup>99</sup>", "12.99"),
        ("$12<sup>1</sup>", "12"),
        ("$12.50<sup>12</sup>", "12.5"),
        ("<script>7</script>50 m<sup>2</sup>", "50"),
        ("<b>12</b><i>.</i><b>99</b>", "12.99"),
        ("9007199254740993", "9007199254740993"),
        ("100000000000000000000", "1e+20"),
        (&"9".repeat(400), "null"),
        ("Sold out", "null"),
        ("-.", "null"),
        ("", "null"),
    ] {
        for language in ["", "en", "de"] {
            assert_eq!(number(language, markup), expected, "{markup} in {language:?}");
        }
    }
}

#[test]
fn the_language_settles_three_digits_after_a_mark() {
    for language in ["", "en-GB", "ja", "es-MX", "de-CH"] {
        assert_eq!([number(language, "1.299"), number(language, "1,299")], ["1.299", "1299"], "{language}");
    }
    for language in ["de", "FR", "pt_BR", "es-AR"] {
        assert_eq!([number(language, "1.299"), number(language, "1,299")], ["1299", "1.299"], "{language}");
    }
}

#[test]
fn a_stated_decimal_mark_overrules_the_page() {
    let page = "<html lang=de><p title='1.299 Stück' content=1.299>1.299 €</p><b>1,299</b><i>12.5</i>";
    for (keys, expected) in [
        ("css = 'p', decimal = '.'", json!(1.299)),
        ("css = 'b', decimal = '.'", json!(1299)),
        ("css = 'i', decimal = ','", json!(12.5)),
        ("css = 'p@title'", json!(1299)),
        ("css = 'p@content'", json!(1.299)),
        ("css = 'p', attr = 'content', decimal = ','", json!(1299)),
    ] {
        assert_eq!(value(&format!("{{ type = 'number', {keys} }}"), page), Ok(expected), "{keys}");
    }
}

#[test]
fn any_price_with_cents_reads_back() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut markup, mut prices) = (String::new(), Vec::new());
    for _ in 0..2_000 {
        let (group, decimal) =
            random.choice([(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ","), ("", ".")]).unwrap();
        let (before, after) =
            random.choice([("$", ""), ("", " €"), ("Now Rs. ", " only"), ("CHF ", ", 2 left")]).unwrap();
        let (digits, cents) = (random.u32(1..12), random.u8(..100));
        let whole = random.u64(..10_u64.pow(digits)).to_string();
        let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
        markup += &format!("<p>{before}{}{decimal}{cents:02}{after}", groups.join(group));
        prices.push(format!("{whole}.{cents:02}").parse().ok());
    }
    let read = value("{ css = 'p', type = 'number', all = true }", &markup).unwrap();
    assert_eq!(read.as_array().unwrap().iter().map(Value::as_f64).collect::<Vec<_>>(), prices);
}

#[test]
fn a_text_has_a_number_if_it_has_a_digit() {
    let parts = ["1", "23", "456", "０", "٣", ".", ",", " ", "'", "-", "−", "€", "$", "é", "<sup>", "</sup>"];
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let markup: String = (0..random.u8(..9)).map(|_| random.choice(parts).unwrap()).collect();
        assert_eq!(number("", &markup) != "null", markup.contains(char::is_numeric), "{markup}");
    }
}
