//! English words, by what they do in a question. Words in a list are parted by spaces.

pub const FUNCTION_WORDS: &str = "a an the this that these those some any each every all both either another other such
    i me my mine myself we us our ours you your yours he him his she her hers it its they them their theirs there here
    am is are was were be been being do does did done have has had having can could will would shall should may might must
    to of in on at by for from with about as into onto over under up down out off through during between within
    and or but if so than then because while until though whether also just still yet already very too only
    what which who whom whose when where why how many much not no please hi hello hey thanks thank";

/// The position of each is its value.
pub const SMALL_NUMBERS: &str =
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty";

/// Number words that are compared as words, and not converted to digits.
pub const NUMBERS: &str =
    "thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion dozen
    half quarter twice thrice double triple minus negative percent
    first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth
    sixteenth seventeenth eighteenth nineteenth hundredth thousandth ii iii iv vi vii viii ix";

pub const CALENDAR: &str = "january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday";

/// After these, "may" is the month.
pub const BEFORE_MONTH_MAY: &str = "in of for on by from to until since during before after next last";

/// Each fixes a time by itself.
pub const DATES: &str = "yesterday today tonight tomorrow ago pm noon midday midnight weds christmas easter";

pub const PERIODS: &str = "minute hour day night week fortnight month quarter term semester season year decade century
    weekday weekend morning afternoon evening spring summer autumn fall winter biweek bimonth";

/// Before a period, a month or a day, each says which one.
pub const BEFORE_PERIOD: &str = "this current next coming following last previous past";

pub const TOWARDS: &str = "to into onto toward towards";

/// As with "to", what stands before one of these has another role than what stands after it.
pub const RELATIONS: &str = "from than before after over under above below for with by per instead";

/// After these, "one" stands for a thing.
pub const BEFORE_PRONOUN_ONE: &str = "new old this that which another other no any";

pub const CURRENCIES: &str =
    "dollar euro pound sterling yen yuan renminbi rupee rupiah baht peso franc krona krone kronor kroner
    ruble rouble lira dinar dirham riyal shekel ringgit zloty forint naira cent pence bitcoin
    usd eur gbp jpy cny inr thb chf cad aud nzd sgd hkd sek nok dkk pln mxn brl zar krw btc eth";

/// The word before one of these is part of an address.
pub const STREETS: &str = "street st road rd avenue ave lane boulevard blvd";

/// Nouns that ask what who, when, where, why and how many do, as in "what is the reason".
pub const ASKED_FOR: [&str; 5] = [
    "person",
    "date deadline",
    "place places location locations",
    "reason reasons purpose",
    "amount limit cost price fee",
];

pub const SUBJECTS: &str = "i you he she it we they my your his her its our their";

/// After these, a clause is a question.
pub const BEFORE_QUESTION: &str = "know tell me us ask asking see check out wonder wondering sure explain confirm";

/// After an apostrophe, these are no words of their own.
pub const ENDINGS: &str = "s d m re ve ll";

pub const NEGATIONS: &str = "not no never none nobody nothing nowhere neither nor without except unless unable non";

/// Negations as they are typed with no apostrophe, and "cannot".
pub const RUN_TOGETHER: &str =
    "cannot cant wont dont doesnt didnt isnt arent wasnt werent hasnt havent hadnt couldnt wouldnt shouldnt";

/// Before a word, each makes its opposite.
pub const NEGATING_PREFIXES: &str = "un non dis de in im il ir";

/// Each side is a list. Vectors put such opposites very near each other.
pub const OPPOSITES: [(&str, &str); 18] = [
    ("on", "off"),
    ("in", "out"),
    ("up", "down"),
    ("over above", "under below"),
    ("before", "after"),
    ("last previous", "next"),
    ("this current", "last previous next"),
    ("early earlier earliest", "late later latest"),
    ("more most", "less least fewer fewest"),
    ("maximum max highest largest longest", "minimum min lowest smallest shortest"),
    ("enable enabled", "disable disabled"),
    ("include included including", "exclude excluded excluding"),
    ("increase raise", "decrease reduce lower"),
    ("add", "remove delete"),
    ("open opens", "close closes"),
    ("start starts begin begins", "stop stops end ends"),
    ("buy", "sell"),
    ("import", "export"),
];
