import { html, response, warcGz } from './warc.js';

const WORDS = {
  farming: 'barley harvest tractor cattle pasture plough sheep orchard dairy soil wheat farmer',
  music: 'violin concert choir melody orchestra piano singer rhythm album symphony guitar chorus',
  shipping: 'cargo vessel harbour ferry captain anchor freight tanker crew dock voyage hull',
};
export const TOPICS = Object.keys(WORDS);

/** English prose on a topic, different for each number below 12. */
export function prose(topic: string, number: number) {
  const words = WORDS[topic].split(' ');
  const word = (step: number) => words[(number + step * 5) % words.length];
  return (
    `This week the ${word(0)} and the ${word(1)} were much talked about, and people said that the ${word(2)} ` +
    `would matter more than the ${word(3)}. Nobody thought that the ${word(4)} could do without the ${word(5)}.`
  );
}

export const labelled = (each = 8) =>
  TOPICS.flatMap((topic) => Array.from({ length: each }, (_, number) => [topic, prose(topic, number)]));

export const labelsCsv = (rows = labelled()) =>
  `category,text\n${rows.map(([category, text]) => `${category},"${text}"\n`).join('')}`;

export const page = (path: string, text: string, year = 2020) =>
  response(`http://news.example/${path}`, html(path, `<p>${text}`), { date: `${year}-03-01T00:00:00Z` });

/** Three stories with names, one in German, and one on no known topic. */
export const newsCrawl = () =>
  warcGz(
    page(
      'ferry',
      `${prose('shipping', 9)} Captain Nora Lindqvist of the Baltic Ferry Company sailed from Oslo to Hamburg.`,
      2019,
    ),
    page(
      'choir',
      `${prose('music', 10)} The singer Ada Okafor, who lives in Hamburg, performed in Paris last night.`,
      2021,
    ),
    page(
      'ranch',
      `${prose('farming', 11)} The fair was held in Paris, Texas, and many came from Dallas to see it.`,
      2021,
    ),
    page(
      'hafen',
      'Der Hafen in Hamburg ist nach Angaben von Angela Merkel auch in diesem Jahr wieder deutlich gewachsen.',
    ),
    page('maths', 'Every continuous function on a closed interval attains its maximum, as the following proof shows.'),
  );
