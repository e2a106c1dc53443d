import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { entitiesOf } from '../../lib/mining/entities/entity.js';
import { recognise } from '../../lib/mining/entities/recogniser.js';
import { readMentions } from '../../lib/mining/entities/tool-output.js';
import { placeLabelled } from '../../lib/mining/gazetteer.js';
import { MINED_LIMIT } from '../../lib/mining/limits.js';
import { resolvePlaces } from '../../lib/mining/places.js';

const names = (text: string) => recognise(text).map(({ kind, name }) => `${kind}: ${name}`);
const locations = (text: string) => resolvePlaces(text, entitiesOf(recognise(text))).map(({ place }) => place.label);

describe('the recogniser', () => {
  test.each([
    [
      'Ada Lovelace wrote to the Royal Society in London.',
      ['person: Ada Lovelace', 'organisation: Royal Society', 'place: London'],
    ],
    ['It was, said Kivutha Kibwana, a mistake.', ['person: Kivutha Kibwana']],
    ['They met Dr. Baker and J. M. Keynes there.', ['person: Baker', 'person: J. M. Keynes']],
    ['A sonata by Ludwig van Beethoven was played.', ['person: Ludwig van Beethoven']],
    [
      'Yesterday Zorbex Corp. sued the Ministry of Foreign Affairs.',
      ['organisation: Zorbex Corp.', 'organisation: Ministry of Foreign Affairs'],
    ],
    [
      'NAIROBI, Kenya (Reuters) said nothing of São Paulo.',
      ['place: Nairobi', 'place: Kenya', 'organisation: Reuters', 'place: São Paulo'],
    ],
    ['We walked along the Hudson River to Lake Placid.', ['place: Hudson River', 'place: Lake Placid']],
  ])('%s', (text, expected) => expect(names(text)).toEqual(expected));

  test('gives a short form its full name, and the span that was written', () => {
    const text = 'Nora Lindqvist leads the World Health Organization (WHO). Critics say that Lindqvist is right.';
    expect(entitiesOf(recognise(text))).toEqual([
      { kind: 'person', name: 'Nora Lindqvist', mentions: 2 },
      { kind: 'organisation', name: 'World Health Organization', mentions: 2 },
    ]);
    expect(recognise(text).map(({ start, end }) => text.slice(start, end))).toEqual([
      'Nora Lindqvist',
      'World Health Organization',
      'WHO',
      'Lindqvist',
    ]);
  });

  test.each([
    'Home About Us Contact Tides Lighthouse Ferries News Museum Search Privacy Policy',
    'Reading is good for you. Nice weather today. Mobile phones are cheap. May we go on Monday?',
    'Write to Info@Example.org or see Example.com/Paris for the PDF and the FAQ.',
  ])('finds nothing in: %s', (text) => expect(names(text)).toEqual([]));

  test('gives spans that never overlap, whatever the text', () => {
    const word = fc.oneof(
      fc.constantFrom(...'John Smith of the Bank Corp. , & van New York Mr. J. said in Texas Lake ( ) UN'.split(' ')),
      fc.string({ unit: 'binary' }),
    );
    fc.assert(
      fc.property(fc.array(word, { maxLength: 40 }), (words) => {
        const mentions = recognise(words.join(' '));
        return mentions.every(
          ({ start, end, name }, index) => name && start < end && start >= (mentions[index - 1]?.end ?? 0),
        );
      }),
      { numRuns: 2000 },
    );
  });

  test.each(['A', 'A.', 'John ', 'Bank of ', 'Paris, ', 'A & ', '\0', 'Aa-'])(
    'gets through a text that is only %j',
    (unit) => {
      const text = unit.repeat(MINED_LIMIT / unit.length);
      const entities = entitiesOf(recognise(text));
      expect(resolvePlaces(text, entities).length).toBeLessThan(3);
      expect(entities.filter(({ name }) => name.length > 200)).toEqual([]);
    },
  );
});

describe('namesakes', () => {
  test.each([
    ['She moved to Paris.', ['Paris, France']],
    ['She moved to Paris, Texas last year.', ['Paris, Texas, United States', 'Texas, United States']],
    ['She was born in Springfield, Ill., in May.', ['Springfield, Illinois, United States']],
    [
      'He flew from Boston to Cambridge.',
      ['Boston, Massachusetts, United States', 'Cambridge, Massachusetts, United States'],
    ],
    ['He went from Oxford to Cambridge.', ['Oxford, England, United Kingdom', 'Cambridge, England, United Kingdom']],
    ['He flew from Toronto to London.', ['Toronto, Ontario, Canada', 'London, United Kingdom']],
    ['It rained in Atlanta and all over Georgia.', ['Atlanta, Georgia, United States', 'Georgia, United States']],
    ['It rained in Tbilisi and all over Georgia.', ['Tbilisi, Georgia', 'Georgia']],
    [
      'We have shops in Paris, Rome, New York and more.',
      ['Paris, France', 'Rome, Italy', 'New York City, New York, United States'],
    ],
    ['Trade with Denmark, Mexico and the U.S. grew.', ['Denmark', 'Mexico', 'United States']],
    ['A farm in Sussex was sold.', ['Sussex, England, United Kingdom']],
    ['Ships cross the Atlantic and go on to Asia.', []],
  ])('%s', (text, expected) => expect(locations(text)).toEqual(expected));

  test('several towns of a region draw a famous name there', () => {
    expect(locations('The train calls at Toronto, then at Kitchener and at Ottawa, and ends in London.')).toContain(
      'London, Ontario, Canada',
    );
  });

  test('a label leads back to coordinates', () => {
    expect(placeLabelled('Paris, France')).toMatchObject({
      latitude: expect.closeTo(48.85, 1),
      longitude: expect.closeTo(2.35, 1),
      geonameId: 2988507,
    });
    expect([placeLabelled('Paris'), placeLabelled(''), placeLabelled('\uffff')]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test("a stand-in's names may be in another language", () => {
    const found = entitiesOf(readMentions('München\tLOC\nDeutschland\tGPE\tand more\r\n2020\tDATE\n'));
    expect(resolvePlaces('', found).map(({ place }) => place.label)).toEqual(['Munich, Bavaria, Germany', 'Germany']);
    expect(readMentions('Usage: ner FILE')).toBeUndefined();
  });
});
