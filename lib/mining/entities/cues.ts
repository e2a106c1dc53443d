// English words that show what kind of name they stand in or beside.

const set = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

/** Their full stop ends no sentence. */
export const ABBREVIATIONS = set(`mr mrs ms dr prof st mt ft gen col lt sgt capt maj adm cmdr gov sen rep rev hon jr sr
  inc corp co ltd bros dept univ`);

/** A name after one of these is a person's, even if it is an everyday word. */
export const TITLES = set(`mr mrs ms miss mx dr prof professor sir dame lord lady madame mme gen col colonel lt
  lieutenant sgt sergeant capt captain maj adm admiral cmdr commander gov governor sen senator rep congressman
  congresswoman rev reverend president premier minister chancellor secretary ambassador mayor councillor judge justice
  king queen prince princess emperor pope cardinal archbishop bishop rabbi imam sheikh sheik ayatollah chairman
  chairwoman commissioner spokesman spokeswoman inspector detective`);

/** Before `Smith` in `said Smith`, or after it. */
export const SPEECH = set('said says told added asked wrote writes explained recalled replied argued noted');

export const PARTICLES = set('van von der den de del della di da du dos la le bin ibn al el ter arap');

/** After a person's name. */
export const SUFFIXES = set('jr sr ii iii iv vi vii viii ix xi xii xiii xiv xv xvi');

export const COMPANY_FORMS = set('inc corp co ltd llc llp plc gmbh ag bros corporation incorporated limited');

/** The last word of an organisation's name, or the one before its `of` or `for`. */
export const ORGANISATION_HEADS = set(`academy administration agency airlines airways alliance archive archives army
  assembly associates association authority bank board brigade bureau cabinet channel center centre chamber church clinic club
  coalition college commission committee communications company confederation conference congress consortium
  corps council court department directorate electric electronics enterprises entertainment exchange faculty
  federation force forces forum foundation front fund gallery gazette globe group guard guild herald holdings hospital
  industries institute institution insurance international journal laboratories laboratory labs league library
  magazine ministry motor motors movement museum navy network news observatory office opera orchestra organisation
  organization parliament partners party pharmaceuticals pictures police post press productions publishing radio
  railway records reserve school secretariat securities senate service services society studios subcommittee systems
  technologies telecom television times tribunal tribune trust union university`);

/** Grammar words that do stand in the names of organisations and places. */
export const MODIFIERS = set(
  'first second third fourth fifth islamic muslim jewish catholic arab soviet communist democrat republican western latin english olympic internet web',
);

/** The furniture of web pages, which runs into the names beside it once a page is one line of text. */
export const MENU_WORDS = set(`home menu advertisement search login contact skip subscribe share follow tweet read click
  view next previous back related latest breaking posted tags categories comments reply privacy copyright photo getty`);

/** Organisations by themselves, in mid-sentence. */
export const INSTITUTIONS = set(
  'congress senate parliament pentagon kremlin treasury navy army reuters knesset duma hamas hezbollah taliban',
);

/** Known organisations that compromise's lexicon lacks, by their keys. */
export const ORGANISATIONS: ReadonlySet<string> = new Set([
  'white house',
  'u n',
  'house of commons',
  'house of lords',
  'house of representatives',
  'amnesty international',
  'human rights watch',
  'greenpeace',
]);

export const PLACE_HEADS = set(`airport avenue basin bay beach boulevard bridge canal canyon city coast county creek
  desert district falls forest glacier gulf harbor harbour heights hill hills island islands isles lake mountain
  mountains ocean park peninsula province region republic river road sea square strait street strip township valley`);

/** The first word of a place's name. */
export const PLACE_OPENERS = set('lake mount mt cape fort port gulf isle bay sea strait');

export const COMPASS = set(`north south east west northern southern eastern western central middle latin southeast
  southwest northeast northwest`);

/** Places that neither the gazetteer nor compromise's lexicon has, by their keys. */
export const REGIONS: ReadonlySet<string> = new Set([
  ...set(`africa asia europe antarctica arctic atlantic pacific mediterranean caribbean balkans baltic scandinavia siberia sahara alps
    himalayas oceania midwest yugoslavia czechoslovakia ussr prussia persia gaza`),
  'middle east',
  'far east',
  'west bank',
  'soviet union',
]);

/** Words before a place. */
export const LOCATIVES = set(`in at near from to outside across throughout around toward towards into via northern
  southern eastern western downtown`);

/** Written in capitals, but not organisations. */
export const ACRONYMS = set(`tv pc cd dvd ceo cfo cto mp pm am ok id faq faqs pdf html xml css url uri http https api
  rss usb gps dna rna aids hiv gdp gnp gmt utc est edt pst cst bst cet usd eur gbp vat phd ii iii iv vi vii viii ix xi
  xii ai it ip cpu gpu ram rom sql json csv isbn issn doi ftp ssl tls tcp dns os ui gui sdk ide kb mb gb tb hd fm diy
  ipo vip suv ad bc pr hr sms dj mvp rbi lcd led ascii utf png gif jpeg jpg svg php ssh cli rfc`);

/** Capitalised in English, but no names. */
export const NOT_NAMES = set(`i god internet web christmas easter democrat democrats republican republicans
  christians muslim muslims islam islamic jew jews jewish catholic catholics protestant hindu buddhist arab arabs arabic
  soviet soviets nazi nazis communist western latin english hispanic serb serbs olympic olympics jan feb mar apr jun jul
  aug sep sept oct nov dec`);

const STATES = new Map(
  `Ala:AL Ariz:AZ Ark:AR Calif:CA Colo:CO Conn:CT Del:DE Fla:FL Ga:GA Ill:IL Ind:IN Kan:KS Ky:KY La:LA Md:MD Mass:MA
  Mich:MI Minn:MN Miss:MS Mo:MO Mont:MT Neb:NE Nev:NV Okla:OK Ore:OR Pa:PA Tenn:TN Tex:TX Vt:VT Va:VA Wash:WA Wis:WI
  Wyo:WY`
    .split(/\s+/)
    .map((pair) => pair.split(':') as [string, string]),
);

/** The code of the American state that `Calif.`, `N.Y.` or `TX` would stand for. */
export function stateOf(word: string): string | undefined {
  const letters = word.replaceAll('.', '');
  return /^[A-Z]{2}$/.test(letters) ? letters : STATES.get(letters);
}
