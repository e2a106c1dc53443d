import { A_CITY, A_COUNTRY, A_TOWN, type Namesake, namesakesAt, prominenceOf } from '../gazetteer.js';
import { qualified } from '../places.js';
import * as cues from './cues.js';
import type { EntityKind } from './entity.js';
import { bitsOf, Is } from './lexicon.js';
import { isInitial, type Reading, type Span } from './reading.js';

export interface Found extends Span {
  kind: EntityKind;
  /** If it is not the words as they are written. */
  name?: string;
}

/** Looks for a name at a free word of a run of capitalised ones. */
type Rule = (reading: Reading, at: number, run: Span) => Found | undefined;

const WORDS_LIMIT = 5;

const IN_DICTIONARY = Is.Common | Is.Rare;

/** The longest stretch of at least `least` free words from `at` that `kindOf` knows. It may hold `of` and `and`. */
function longest(
  reading: Reading,
  at: number,
  least: number,
  kindOf: (key: string, span: Span) => EntityKind | undefined,
): Found | undefined {
  let most = at;
  while (most < at + WORDS_LIMIT && (reading.isFree(most) || isJoiner(reading, most))) most++;
  for (let to = most; to >= at + least; to--) {
    const kind = reading.isFree(to - 1) && kindOf(reading.keyOf(at, to), { from: at, to });
    if (kind) return { kind, from: at, to };
  }
  return undefined;
}

function isJoiner(reading: Reading, index: number): boolean {
  const { text } = reading.at(index);
  return text === 'of' || text === 'and' || text === '&' || text === 'upon' || cues.PARTICLES.has(text);
}

const greatest = (namesakes: Namesake[]) => namesakes.reduce((most, each) => Math.max(most, prominenceOf(each)), 0);

/** Whether a word can be within the name of an organisation or a place. */
function isModifier(reading: Reading, index: number): boolean {
  const token = reading.at(index);
  if (!reading.isFree(index) || cues.TITLES.has(token.key) || cues.COMPANY_FORMS.has(token.key)) return false;
  return !cues.MENU_WORDS.has(token.key) && (!reading.has(index, Is.Grammar) || cues.MODIFIERS.has(token.key));
}

/** Where the words that lead up to `head` begin. */
function startBefore(reading: Reading, head: number, most: number): number {
  let from = head;
  for (; head - from < most; from--) {
    if (reading.at(from - 1).text === '&' && isModifier(reading, from - 2)) from--;
    else if (!isModifier(reading, from - 1)) break;
  }
  // `Yesterday Acme Corp. said`.
  const isOpener = reading.at(from).opensSentence && /(?:ly|ing|ed|day|while|ever)$/.test(reading.at(from).key);
  return isOpener && from < head - 1 && reading.at(from).key !== 'united' && reading.has(from, Is.Common)
    ? from + 1
    : from;
}

/** Where `of Foreign Affairs` or `for Science and Technology` ends, if that follows. */
function endAfter(reading: Reading, head: number): number {
  let to = head + 1;
  for (let joiner = /^(?:of|for|on)$/, parts = 0; parts < 3 && joiner.test(reading.at(to).text); parts++) {
    const from = to + (reading.at(to + 1).text === 'the' ? 2 : 1);
    let end = from;
    while (end < from + 3 && isModifier(reading, end)) end++;
    const isSubject = reading.has(from, IN_DICTIONARY) && !reading.has(from, Is.Grammar | Is.Place);
    if (end === from || (reading.at(to).text !== 'of' && !isSubject)) break;
    if (reading.at(to).text === 'and' && (from > to + 1 || cues.ORGANISATION_HEADS.has(reading.at(end - 1).key))) break;
    to = end;
    joiner = isSubject ? /^(?:and|of)$/ : /^$./;
  }
  return to;
}

const isHead = (key: string) => cues.ORGANISATION_HEADS.has(key) || cues.COMPANY_FORMS.has(key);

/** `Acme Corp.`, `Royal Society`, `Ministry of Defence`. */
const headedOrganisation: Rule = (reading, at, run) => {
  const { key } = reading.at(at);
  if (!isHead(key)) return undefined;
  const isCompany = cues.COMPANY_FORMS.has(key);
  // `Temple University Law School` is one name, with the last of its heads.
  const goesOn = [1, 2].some(
    (more) => at + more < run.to && isModifier(reading, at + more - 1) && isHead(reading.at(at + more).key),
  );
  if (goesOn && !isCompany) return undefined;
  const from = startBefore(reading, isCompany && reading.at(at - 1).text === ',' ? at - 1 : at, WORDS_LIMIT);
  const span = { from, to: isCompany ? at + 1 : endAfter(reading, at) };
  if (span.to - from < 2 || !reading.isFree(from) || cues.REGIONS.has(reading.keyOf(from, span.to))) return undefined;
  // A menu is a run of capitalised words too.
  const isSure =
    isCompany ||
    (span.to > at + 1 && from === at) ||
    (from === run.from && at === run.to - 1 && reading.isStrange(from));
  if (!isSure && !reading.isInProse(span)) return undefined;
  const isLongAndPlain = at - from >= 3 && reading.tokens.slice(from, at).every(({ bits }) => bits & Is.Common);
  if (isLongAndPlain && !isCompany && !/^(?:\p{Ll}|The$)/u.test(reading.at(from - 1).text)) return undefined;
  if (at - from >= WORDS_LIMIT && from > run.from) return undefined;
  return { kind: 'organisation', ...span };
};

function listedKind(key: string): EntityKind | undefined {
  const bits = bitsOf(key);
  if (bits & Is.Organisation || cues.ORGANISATIONS.has(key)) return 'organisation';
  if (bits & Is.Place || cues.REGIONS.has(key)) return 'place';
  return bits & Is.Person ? 'person' : undefined;
}

/** Names of several words that a list has: `United Nations`, `Buenos Aires`. */
const listedPhrase: Rule = (reading, at) =>
  reading.at(at).key === 'the' && reading.at(at + 1).key !== 'hague'
    ? undefined
    : longest(reading, at, 2, (key, span) => {
        const listed = listedKind(key);
        if (listed) return listed;
        const prominence = greatest(namesakesAt(key));
        if (prominence === 0) return undefined;
        const isDoubtful =
          reading.has(at, Is.GivenName) || reading.tokens.slice(at, span.to).every(({ bits }) => bits & Is.Common);
        return prominence >= (isDoubtful ? A_CITY : 3.5) || isLocated(reading, span) ? 'place' : undefined;
      });

/** `in Springfield`, or `Springfield, Illinois`. */
function isLocated(reading: Reading, { from, to }: Span): boolean {
  if (reading.at(to).capitalised && !reading.has(to, Is.Grammar)) return false;
  return cues.LOCATIVES.has(reading.at(from - 1).text) || isQualified(reading, { from, to });
}

function isQualified(reading: Reading, { from, to }: Span): boolean {
  if (reading.at(to).text !== ',' || !reading.at(to + 1).capitalised) return false;
  const words = reading.tokens.slice(to + 1, to + 3).filter(({ capitalised }) => capitalised);
  const namesakes = namesakesAt(reading.keyOf(from, to));
  return (
    namesakes.length > 0 &&
    qualified(
      namesakes,
      words.map(({ text }) => text),
    ) !== undefined
  );
}

/** `Hudson River`, `Lake Victoria`, `Gulf of Mexico`, `Eastern Europe`. */
const headedPlace: Rule = (reading, at) => {
  const { key } = reading.at(at);
  let span: Span | undefined;
  if (cues.PLACE_HEADS.has(key) && isModifier(reading, at - 1))
    span = { from: startBefore(reading, at, 2), to: at + 1 };
  else if (cues.PLACE_OPENERS.has(key)) {
    const name = reading.at(at + 1).text === 'of' ? at + 2 : at + 1;
    if (isModifier(reading, name) && !reading.has(name, Is.Common)) span = { from: at, to: name + 1 };
  } else if (
    cues.COMPASS.has(key) &&
    reading.isFree(at + 1) &&
    /^(?:europe|asia|africa|america)$/.test(reading.at(at + 1).key)
  )
    return { kind: 'place', from: at, to: at + 2 };
  return span && (reading.isInProse(span) || reading.isStrange(span.from)) ? { kind: 'place', ...span } : undefined;
};

/** Whether a word can go on a person's name. An everyday word can only end one, in prose. */
function isNamePart(reading: Reading, index: number, vouched: boolean): boolean {
  const token = reading.at(index);
  if (
    !reading.isFree(index) ||
    cues.MENU_WORDS.has(token.key) ||
    /\d/.test(token.text) ||
    (isTitle(reading, index) && token.key.length < 4)
  )
    return false;
  if (isInitial(token)) return token.text.length <= 4 && token.key !== 'u s';
  if (reading.has(index, Is.Surname)) return true;
  if (reading.has(index, Is.Grammar | Is.Demonym) || (token.capitals && !reading.at(index - 1).capitals)) return false;
  if (!reading.has(index, Is.Common) || reading.has(index, Is.GivenName)) return true;
  return vouched && !reading.at(index + 1).capitalised && !isHead(token.key);
}

/** Where a person's name that begins at `from` ends. */
function endOfPerson(reading: Reading, from: number, run: Span): number {
  let to = from + 1;
  for (let words = isInitial(reading.at(from)) ? 0 : 1; words < 3 && to < run.to; ) {
    let next = to;
    while (cues.PARTICLES.has(reading.at(next).text)) next++;
    const needsSurname = words < 2 && (isInitial(reading.at(to - 1)) || reading.isInProse({ from, to: next + 1 }));
    if (!isNamePart(reading, next, needsSurname)) break;
    // In a list of names, the next given name begins the next person.
    if (words === 2 && reading.has(next, Is.GivenName) && next + 1 < run.to) break;
    to = next + 1;
    if (!isInitial(reading.at(next))) words++;
  }
  while (to > from + 1 && isInitial(reading.at(to - 1))) to--;
  return cues.SUFFIXES.has(reading.at(to).key) && reading.isFree(to) ? to + 1 : to;
}

const isTitle = (reading: Reading, index: number) => cues.TITLES.has(reading.at(index).key.toLowerCase());

/** `Ada Lovelace`, `J. M. Keynes`, `President Vaclav Havel`. */
const fullName: Rule = (reading, at, run) => {
  const token = reading.at(at);
  if (isTitle(reading, at) || (reading.has(at, Is.Grammar) && token.opensSentence && !isInitial(token)))
    return undefined;
  const isTitled = isTitle(reading, at - 1) && isNamePart(reading, at, false) && !reading.has(at, Is.Role);
  if (
    !isTitled &&
    !reading.has(at, Is.GivenName) &&
    !(isInitial(token) && token.key.length < 4 && !/^u /.test(token.key))
  )
    return undefined;
  const to = endOfPerson(reading, at, run);
  if (to - at < 2) return undefined;
  const isEveryday = reading.has(to - 1, Is.Common) && !reading.has(to - 1, Is.Surname);
  if (
    isEveryday &&
    !isTitled &&
    (isInitial(token) || token.capitals || (reading.has(at, Is.Common) && reading.at(at - 1).text === 'the'))
  )
    return undefined;
  return { kind: 'person', from: at, to };
};

/** Two or three words of which none is English are most often a person; so is a word before a known surname. */
const strangeName: Rule = (reading, at, run) => {
  if (
    !reading.isStrange(at) ||
    isTitle(reading, at) ||
    reading.at(at).capitals ||
    reading.has(at, Is.Place | Is.Organisation)
  )
    return undefined;
  const to = endOfPerson(reading, at, run);
  const isSurname =
    reading.has(to - 1, Is.Surname) ||
    (!reading.has(to - 1, Is.Common | Is.Place | Is.Organisation) && !/\p{Ll}\p{Lu}/u.test(reading.at(at).text));
  if (to - at < 2 || !(isSurname || isSpeaker(reading, { from: at, to }))) return undefined;
  if (reading.at(at - 1).text === 'the' || !(reading.isInProse({ from: at, to }) || reading.has(to - 1, Is.Surname)))
    return undefined;
  if (greatest(namesakesAt(reading.at(at).key)) >= A_CITY || reading.at(at - 1).text === 'in') return undefined;
  return { kind: 'person', from: at, to };
};

function isSpeaker(reading: Reading, { from, to }: Span): boolean {
  if (cues.SPEECH.has(reading.at(to).text))
    return !reading.at(from - 1).capitalised && !/^(?:the|in|of|at)$/.test(reading.at(from - 1).text);
  return (
    reading.at(to).text === ',' &&
    (cues.SPEECH.has(reading.at(from - 1).text) || /^(?:who|\d\d)$/.test(reading.at(to + 1).text))
  );
}

/** A name, or a short form of one, that was found elsewhere in the text. */
const repeated: Rule = (reading, at) => {
  const found = longest(reading, at, 1, (key, { to }) => {
    const kind = reading.known.get(key)?.kind;
    if (!kind || to > at + 1) return kind;
    const token = reading.at(at);
    if (isTitle(reading, at) || (reading.has(at, Is.Grammar) && !token.capitals) || key.length < 2) return undefined;
    if (kind === 'organisation' && key.length < 4 && (!token.capitals || cues.ACRONYMS.has(key))) return undefined;
    if (kind === 'place' && key.length < 3 && !token.capitals) return undefined;
    if (kind === 'person' && isQualified(reading, { from: at, to })) return undefined;
    if (kind === 'organisation' && !token.capitals && greatest(namesakesAt(key)) >= A_CITY) return undefined;
    if (token.capitals && reading.at(at - 1).text === '(') return kind;
    return !reading.has(at, Is.Common) || (reading.isInProse({ from: at, to }) && !reading.isFree(to))
      ? kind
      : undefined;
  });
  return found && { ...found, name: reading.known.get(reading.keyOf(found.from, found.to))?.name };
};

/** The more else a word can be, the greater the place must be, or the plainer the words around it. */
function isPlaceWord(reading: Reading, at: number): boolean {
  const token = reading.at(at);
  const span = { from: at, to: at + 1 };
  if (token.key.length < 4 && token.capitals)
    return /^(?:u s|u k|uk|usa|uae)$/.test(token.key) || (token.key === 'us' && reading.isInProse(span));
  if (token.key.length < 3) return false;
  const prominence = greatest(namesakesAt(token.key));
  const isPersonal = reading.has(at, Is.GivenName | Is.Surname | Is.Person);
  if (prominence >= A_COUNTRY) return !(isPersonal && isSpeaker(reading, span));
  const isListed = reading.has(at, Is.Place) || cues.REGIONS.has(token.key);
  if (reading.has(at, Is.Grammar | Is.Demonym) || (prominence === 0 && !isListed)) return false;
  if (isQualified(reading, span)) return true;
  if (isSpeaker(reading, span) && (isPersonal || !isListed)) return false;
  const isInside =
    /^(?:in|near|outside)$/.test(reading.at(at - 1).text) &&
    !/^['’]/.test(reading.at(at + 1).text) &&
    isLocated(reading, span);
  if (reading.has(at, Is.Common)) return (isListed && prominence >= A_CITY) || (prominence >= A_TOWN && isInside);
  if (isListed || isInside) return true;
  if (isPersonal || reading.has(at, Is.Rare)) return prominence >= A_CITY && reading.isInProse(span);
  return (
    prominence >= A_CITY ||
    (prominence >= A_TOWN && reading.isInProse(span)) ||
    (prominence >= 4 && isLocated(reading, span))
  );
}

function kindOfWord(reading: Reading, at: number): EntityKind | undefined {
  const token = reading.at(at);
  const span = { from: at, to: at + 1 };
  const isAlone = !reading.isFree(at + 1) && reading.isInProse(span);
  if (isTitle(reading, at) || token.key.length < 2 || cues.SUFFIXES.has(token.key)) return undefined;
  const isTitled =
    isTitle(reading, at - 1) && reading.at(at - 1).capitalised && !reading.has(at, Is.Role) && !token.capitals;
  if (isTitled && isNamePart(reading, at, isAlone)) return 'person';
  if (cues.INSTITUTIONS.has(token.key) || cues.ORGANISATIONS.has(token.key))
    return !reading.has(at, Is.Common) || reading.isInProse(span) ? 'organisation' : undefined;
  if (reading.has(at, Is.Organisation) && (token.capitals || token.key.length > 3))
    return !reading.has(at, Is.Common) || (isAlone && !token.opensSentence) ? 'organisation' : undefined;
  const isState =
    reading.at(at - 1).text === ',' &&
    reading.nameAt(at - 2)?.kind === 'place' &&
    cues.stateOf(token.text) &&
    isQualified(reading, { from: at - 2, to: at - 1 });
  if (isState || isPlaceWord(reading, at)) return 'place';
  if (token.capitals) {
    const isBracketed = reading.at(at - 1).text === '(' && reading.at(at + 1).text === ')' && reading.nameAt(at - 2);
    const isAcronym =
      /^[A-Z&]{2,6}$/.test(token.text) && !cues.ACRONYMS.has(token.key) && !reading.has(at, Is.Common | Is.Grammar);
    return isAcronym && (isBracketed || (token.text.length > 2 && reading.at(at - 1).text === 'the' && isAlone))
      ? 'organisation'
      : undefined;
  }
  if (reading.has(at, Is.Common | Is.Grammar | Is.Demonym) || !isAlone || reading.at(at - 1).text === 'the')
    return undefined;
  if (reading.has(at, Is.Person | Is.Surname | Is.GivenName)) return 'person';
  return reading.isStrange(at) && isSpeaker(reading, span) ? 'person' : undefined;
}

/** One word, judged by the lists and by its neighbours. */
const singleWord: Rule = (reading, at) => {
  const kind = kindOfWord(reading, at);
  return kind && { kind, from: at, to: at + 1 };
};

/** The surest come first. */
export const RULES: Rule[] = [
  headedOrganisation,
  listedPhrase,
  headedPlace,
  fullName,
  strangeName,
  repeated,
  singleWord,
  repeated,
];
