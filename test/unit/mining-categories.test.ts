import { describe, expect, test } from 'vitest';
import { Classifier, USUAL_CONFIDENCE } from '../../lib/mining/categories/classifier.js';
import { Examples } from '../../lib/mining/categories/examples.js';
import { readLabels } from '../../lib/mining/categories/labels.js';
import { train } from '../../lib/mining/categories/training.js';
import { labelled, labelsCsv, prose, TOPICS } from '../support/mining.js';

function examplesOf(rows: string[][]) {
  const examples = new Examples();
  for (const [category, text] of rows) examples.add(category, text);
  return examples.finish();
}

describe('training', () => {
  test('gives a model that is sure of new texts on its topics, and unsure of others', async () => {
    const { classifier, evaluation } = await train(examplesOf(labelled()));
    expect(evaluation).toMatchObject({ heldOut: 24, accuracy: 1, unsure: 0 });
    const stored = Classifier.fromBytes(classifier.toBytes());
    for (const [category, topic] of TOPICS.entries()) {
      expect(stored.classify(prose(topic, 11))).toEqual(classifier.classify(prose(topic, 11)));
      expect(stored.classify(prose(topic, 11)).category).toBe(category);
      expect(stored.classify(prose(topic, 11)).confidence).toBeGreaterThan(USUAL_CONFIDENCE);
    }
    for (const text of ['', 'The proof of the theorem is long and people said so.', '港口 船', '\0'.repeat(500)])
      expect(stored.classify(text).confidence).toBeLessThan(USUAL_CONFIDENCE);
  });

  test('with only two categories, is still unsure of a text that belongs to neither', async () => {
    const { classifier } = await train(examplesOf(labelled().slice(0, 16)));
    const aside = `${prose('shipping', 1)} ${prose('shipping', 2)} Somebody once mentioned a piano, but the timetable, the tides, the fares and the weather took up the rest of a long meeting.`;
    expect(classifier.classify(aside).confidence).toBeLessThan(USUAL_CONFIDENCE);
    expect(classifier.classify(prose('music', 11)).confidence).toBeGreaterThan(USUAL_CONFIDENCE);
  });

  test('scores examples that it has not seen, so labels that mean nothing score badly', async () => {
    const rows = Array.from({ length: 200 }, (_, index) => [
      index % 2 ? 'odd' : 'even',
      `note ${String.fromCharCode(97 + (index % 26), 97 + Math.floor(index / 26))}`,
    ]);
    const { evaluation } = await train(examplesOf(rows));
    expect(evaluation.accuracy).toBeLessThan(0.7);
    expect(evaluation.unsure).toBeGreaterThan(0.9);
  });

  test('is not moved by the order of examples, repeats, or the case of labels', async () => {
    const bytesOf = async (rows: string[][]) => (await train(examplesOf(rows))).classifier.toBytes();
    const untidy = [
      ...labelled().reverse(),
      ...labelled(2).map(([category, text]) => [` ${category.toUpperCase()}. `, text]),
    ];
    expect(examplesOf(untidy).categories).toEqual(TOPICS);
    expect((await bytesOf(untidy)).equals(await bytesOf(labelled()))).toBe(true);
  });

  test('says how many examples are needed', () => {
    expect(() => examplesOf([...labelled(), ['law', 'a writ'], ['law', 'A writ!'], ['law', 'a tort']])).toThrow(
      'at least 5 different examples: "law" has 2 and needs 3 more',
    );
    expect(() => examplesOf(labelled().slice(0, 8))).toThrow(
      'at least 2 categories with 5 different examples each, and there is only "farming"',
    );
    expect(() => examplesOf([...labelled(5), ['music', prose('farming', 0)]])).toThrow(
      '"farming" has 4 and needs 1 more',
    );
  });
});

describe('a labels file', () => {
  const rows = [...labelled(2), ['café', 'crème; brûlée, "torched"\nat table']];
  const clean = labelsCsv(rows.map(([category, text]) => [category, text.replaceAll('"', '""')]));
  const read = async (file: string | Buffer, skip = expect.unreachable) =>
    (await readLabels('labels.csv', Buffer.from(file), skip)).map(({ category, value }) => [
      category,
      value.replace('\r', ''),
    ]);

  test.each<[string, string | Buffer]>([
    ['clean', clean],
    ['with a mark and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
    ['in UTF-16 with tabs', Buffer.from(`\ufeff${clean.replace(/^([a-zé]+),/gm, '$1\t')}`, 'utf16le')],
    ['in Windows-1252 with semicolons', Buffer.from(`sep=;\n${clean.replace(/^([a-zé]+),/gm, '$1;')}`, 'latin1')],
    ['with a title and empty rows', `My labels,\n,\n${clean.replace('category,text', '"Label", TEXT ')}\n,\n\n`],
    ['with numbered rows', clean.replace(/^(?=[a-zé]+,")/gm, '7,').replace(/^/, 'id,')],
  ])('%s', async (_, file) => expect(await read(file)).toEqual(rows));

  test('names what is wrong', async () => {
    const causes: string[] = [];
    expect(
      await read('label,url\na,http://a.example/\n,http://b.example/\nc,\n', (cause) => causes.push(cause)),
    ).toHaveLength(1);
    expect(causes).toEqual(['row 3 has no category', 'row 4 has no url']);
    await expect(read('a,one\nb,two\n')).rejects.toThrow('labels.csv: no header row has a column named category');
    await expect(read('category,text\na,one, two\n')).rejects.toThrow('row 2 has more cells than the header');
    await expect(read('category,text\na,"one\nb,two\n')).rejects.toThrow('labels.csv: it is not valid CSV');
    await expect(read('PK\x03\x04')).rejects.toThrow('save the sheet as CSV');
  });
});
