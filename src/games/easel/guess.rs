//! How near a guess is to the word.

use super::spelling::{Letter, agree, is_unspaced, spell, without_marks};

/// "Is it a cat" is a guess, and a line of thirty nouns is not.
const MAX_EXTRA_WORDS: usize = 3;

/// Without spaces, only known words around it tell a guess from a longer word: 熊猫 is no 猫.
const BEFORE: &str = "是不是 这是 這是 那是 它是 我猜 我觉得 我覺得 应该 應該 答案 是 一只 一隻 一个 一個 \
    これは それは あれは これって 答えは こたえは たぶん もしかして 이건 이것은 이거 정답은 정답 혹시 นี่คือ มันคือ คือ";
const AFTER: &str = "吗 嗎 对不对 對不對 ですか ですね でしょう でしょ です だろう じゃない かな かも だよね だよ だね \
    입니다 입니까 인가요 인가 이에요 예요 이야 맞아요 맞나요 ใช่ไหม หรือเปล่า ครับ ค่ะ";
/// These end other words too, as in 酒吧 or いるか, so they count only in a sentence that has begun as a guess.
const AFTER_A_BEGINNING: &str = "吧 呢 啊 呀 么 か ね だ よ 야 요 ไหม";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nearness {
    Right,
    /// It would give the word away.
    Near,
    Wrong,
}

pub fn judge(word: &str, guess: &str) -> Nearness {
    let (parts, guess) = (spell(word), spell(guess));
    let (word, line) = (parts.concat(), guess.concat());
    // Spaces don't count, so any run of the guess's words may spell it.
    let runs = || {
        (1..=parts.len() + 1).flat_map(|count| guess.windows(count)).map(<[Vec<Letter>]>::concat)
    };
    let plural = [word.clone(), spell("s").concat()].concat();
    let is_named =
        agree(&line, &word) || runs().any(|run| agree(&run, &word) || agree(&run, &plural));
    if (is_named || is_asked(&word, &line)) && guess.len() <= parts.len() + MAX_EXTRA_WORDS {
        return Nearness::Right;
    }

    let (whole, length) = (without_marks(&word), word.len());
    let is_close = |run: &str| strsim::osa_distance(run, &whole) <= if length >= 8 { 2 } else { 1 };
    let gives_away = |run: Vec<Letter>| {
        let (is_dense, text) = (run.iter().any(is_unspaced), without_marks(&run));
        let holds_part = parts.iter().map(|part| without_marks(part)).any(|part| match is_dense {
            true => text.contains(&part),
            false => text == part && (run.len() > 2 || parts.len() == 1),
        });
        holds_part || length > 3 && (text.contains(&whole) || is_close(&text))
    };
    match is_named || length > 2 && is_close(&without_marks(&line)) || runs().any(gives_away) {
        true => Nearness::Near,
        false => Nearness::Wrong,
    }
}

/// Whether a line is the word, with nothing around it but the words of a guess.
fn is_asked(word: &[Letter], line: &[Letter]) -> bool {
    let starts = line.windows(word.len().max(1)).enumerate().filter(|(_, run)| agree(run, word));
    starts.map(|(at, _)| at).any(|at| {
        let [before, after] = [&line[..at], &line[at + word.len()..]].map(without_marks);
        let endings: &[&str] = if at > 0 { &[AFTER, AFTER_A_BEGINNING] } else { &[AFTER] };
        is_made_of(&before, &[BEFORE]) && is_made_of(&after, endings)
    })
}

/// Where one of the words begins another, the longer is listed first.
fn is_made_of(mut text: &str, lists: &[&str]) -> bool {
    let words = || lists.iter().flat_map(|list| list.split_whitespace());
    while let Some(rest) = words().find_map(|word| text.strip_prefix(word)) {
        text = rest;
    }
    text.is_empty()
}

#[cfg(test)]
mod tests {
    use super::Nearness::{Near, Right, Wrong};
    use super::*;

    #[track_caller]
    fn assert_judged(cases: &[(&str, &str, Nearness)]) {
        let wrong = cases.iter().filter(|(word, guess, nearness)| judge(word, guess) != *nearness);
        assert_eq!(
            Vec::from_iter(wrong.map(|(word, guess, _)| (word, guess, judge(word, guess)))),
            []
        );
    }

    #[test]
    fn a_guess_is_right_near_or_wrong() {
        assert_judged(&[
            ("cat", "CAT!", Right),
            ("cat", "is it a cat?", Right),
            ("cat", "cats", Right),
            ("cat", "car", Near),
            ("cat", "location", Wrong),
            ("cat", "look at that", Wrong),
            ("cat", "dog cow pig hen cat", Near),
            ("ice cream", "icecream", Right),
            ("ice cream", "cream cake", Near),
            ("rainbow", "rain bow", Right),
            ("giraffe", "a girafe", Near),
            ("giraffe", "g i r a f f e", Near),
            ("giraffe", "zebra", Wrong),
        ]);
    }

    #[test]
    fn letter_case_and_the_marks_that_people_leave_out_do_not_count() {
        for (word, guess) in [
            ("café", "cafe"),
            ("cafe", "CAFE\u{301}"),
            ("Fußball", "FUSSBALL"),
            ("łódź", "lodz"),
            ("ılık", "ILIK"),
            ("inek", "İNEK"),
            ("œuf", "oeuf"),
            ("ήλιος", "ΗΛΙΟΣ"),
            ("ёлка", "елка"),
            ("كِتَاب", "کتاب"),
            ("أسد", "اسد"),
            ("שָׁלוֹם", "שלום"),
            ("पेड़", "पेड"),
            ("パンダ", "ぱんだ"),
            ("パンダ", "ﾊﾟﾝﾀﾞ"),
        ] {
            assert_judged(&[(word, guess, Right)]);
        }
    }

    #[test]
    fn any_other_mark_makes_another_word() {
        for (a, b) in [
            ("かぎ", "かき"),
            ("कमल", "कोमल"),
            ("мой", "мои"),
            ("má", "mà"),
            ("ข้าว", "ขาว"),
            ("말", "물"),
        ] {
            assert!(judge(a, b) != Right && judge(b, a) != Right, "{a} and {b}");
        }
    }

    #[test]
    fn without_spaces_a_question_scores_and_any_other_line_with_the_word_is_kept_from_chat() {
        assert_judged(&[
            ("猫", "猫", Right),
            ("猫", "犬", Wrong),
            ("熊猫", "是熊猫吗", Right),
            ("熊猫", "这是一只熊猫吧？", Right),
            ("かぎ", "これはかぎです", Right),
            ("고양이", "고양이인가요?", Right),
            ("แมว", "แมวใช่ไหม", Right),
            ("猫", "熊猫", Near),
            ("酒", "酒吧", Near),
            ("いる", "いるか", Near),
            ("かぎ", "あしたかぎをかいます", Near),
            ("cat", "我有cat了", Near),
            ("熊猫", "是老虎吗", Wrong),
        ]);
    }
}
