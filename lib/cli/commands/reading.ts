import { type Command, Option } from 'commander';
import { entriesOf, type InputOf, type ResultOf } from '../../api/client.js';
import { cdxjLine } from '../../formats/cdxj.js';
import { collectionOption, EXIT, repeated, restrictedOption, type Session, wholeNumber } from '../session.js';
import { count, print, printable, printJson, tell, write } from '../terminal.js';

function highlighted({ snippet, highlights }: ResultOf<'search'>['hits'][number]): string {
  const text = printable(snippet);
  if (!process.stdout.isTTY || process.env.NO_COLOR) return text;
  return highlights.reduceRight(
    (rest, [start, end]) => `${rest.slice(0, start)}\x1b[1m${rest.slice(start, end)}\x1b[22m${rest.slice(end)}`,
    text,
  );
}

function searchText({ total, hits, facets, next }: ResultOf<'search'>): string {
  const blocks = hits.map((hit) => {
    const others = hit.groupSize && hit.groupSize > 1 ? `  (${hit.groupSize} matches)` : '';
    return [
      printable(hit.title || hit.url),
      `  ${printable(hit.url)}  ${hit.date}  ${printable(hit.mime)}${others}`,
      hit.snippet && `  ${highlighted(hit)}`,
    ]
      .filter(Boolean)
      .join('\n');
  });
  const counts = Object.entries(facets).map(([field, values]) =>
    [field, ...values.map((each) => `${String(each.count).padStart(8)}  ${printable(each.value)}`)].join('\n'),
  );
  return [count(total, 'result'), ...blocks, ...counts, ...(next ? [`More with: --cursor=${next}`] : [])].join('\n\n');
}

type Scope = { collection: string; restricted?: boolean };

export function readingCommands(program: Command, session: Session): void {
  program
    .command('search')
    .description('search titles, addresses and full text')
    .argument(
      '<query...>',
      'words, "phrases", AND, OR, NOT, prefix*, field:value, date:2008..2010; * matches everything',
    )
    .addOption(collectionOption(false))
    .option('--facet <field>', 'count the values of a field: mime, domain, year, language, status, size, ...', repeated)
    .option('--facet-limit <n>', 'values to count for each field (default: 10)', wholeNumber)
    .option('--filter <field=value>', 'keep only items with this value', repeated)
    .addOption(new Option('--order <order>', 'the order of hits').choices(['relevance', 'newest', 'oldest']))
    .option('--group', 'give one hit for each URL or package')
    .option('--limit <n>', 'hits in a page (default: 10)', wholeNumber)
    .option('--cursor <cursor>', 'go on from an earlier page')
    .addOption(restrictedOption())
    .action(async (words: string[], options: Partial<InputOf<'search'>>) => {
      const client = await session.client();
      const { collection, ...rest } = { ...options, q: words.join(' ') };
      await session.show(
        await (collection ? client.call('search', { collection, ...rest }) : client.call('searchAll', rest)),
        searchText,
      );
    });

  program
    .command('captures')
    .description('list the captures of a URL as CDXJ lines')
    .argument('<url>')
    .addOption(collectionOption())
    .addOption(new Option('--match <type>', 'what else to take in').choices(['exact', 'prefix', 'host', 'domain']))
    .addOption(restrictedOption())
    .action(async (url: string, options: Omit<InputOf<'listCaptures'>, 'url'>) => {
      for await (const capture of entriesOf(await session.client(), 'listCaptures', { ...options, url })) {
        await (session.options.json
          ? printJson({ ...capture, index: undefined })
          : print(cdxjLine(capture.key, capture.date, capture.index)));
      }
    });

  program
    .command('get')
    .description('write the decoded body of a capture to standard output')
    .argument('<url>')
    .addOption(collectionOption())
    .option(
      '--at <timestamp>',
      'take the capture nearest this time, such as 2008 or 20080430204826 (default: the latest)',
    )
    .addOption(restrictedOption())
    .action(async (url: string, { at, ...scope }: Scope & { at?: string }) => {
      const client = await session.client();
      const capture = await client.call('findCapture', { ...scope, url, at });
      if (session.options.json) return printJson(capture);
      for await (const chunk of (await client.call('itemContent', { ...scope, item: capture.id })).stream())
        await write(chunk);
      if (capture.redirect) tell(`This capture redirects to ${capture.redirect}`);
      if (capture.truncated) tell(`This capture is incomplete (${capture.truncated}).`);
      if (capture.truncated === 'damaged') session.exitCode = EXIT.damaged;
    });

  const item = program.command('item').description('look at one item, or set its fields');
  const itemCommand = (name: string, description: string) =>
    item
      .command(name)
      .description(description)
      .argument('<id>')
      .addOption(collectionOption())
      .addOption(restrictedOption());
  itemCommand('show', 'describe an item').action(async (id: string, scope: Scope) =>
    session.show(await (await session.client()).call('getItem', { ...scope, item: id })),
  );
  itemCommand('content', "write an item's decoded body to standard output").action(async (id: string, scope: Scope) => {
    for await (const chunk of (await (await session.client()).call('itemContent', { ...scope, item: id })).stream())
      await write(chunk);
  });
  itemCommand('set', "set fields, such as the catalogue's identifier")
    .argument('<field=value...>', 'give a field twice for two values, or without a value to remove it')
    .action(async (id: string, pairs: string[], scope: Scope) => {
      const fields = new Map<string, string[]>();
      for (const pair of pairs) {
        const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? session.usage(`${pair} is not of the form field=value`);
        fields.set(name as string, [...(fields.get(name as string) ?? []), ...(value ? [value] : [])]);
      }
      const client = await session.client();
      await client.call('setItemFields', { ...scope, item: id, fields: Object.fromEntries(fields) });
      await session.show(await client.call('getItem', { ...scope, item: id }));
    });
  item
    .command('find')
    .description("find items by the catalogue's identifier")
    .argument('<identifier>')
    .action(async (identifier: string) =>
      session.list(
        entriesOf(await session.client(), 'findByIdentifier', { identifier }),
        ({ collection, id, date, url }) => ({ collection, id, date, url }),
        'No item has this identifier.',
      ),
    );
}
