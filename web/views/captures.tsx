import { group, range } from 'd3-array';
import { useEffect, useMemo } from 'preact/hooks';
import { inCollection, useAddress } from '../addresses.js';
import type { EntryOf } from '../api/client.js';
import { listingOf, useCall, useListing } from '../api/queries.js';
import { Histogram } from '../charts/histogram.js';
import { count, day, moment, monthName, period } from '../format.js';
import { SearchBar } from '../ui/forms.js';
import { Badge, Section } from '../ui/layout.js';
import { Table } from '../ui/lists.js';
import { Await, Empty } from '../ui/states.js';
import type { AreaProps } from './collection.js';
import { replayAddress } from './replay.js';

type Capture = EntryOf<'captureTimeline'>;

const changesIn = (captures: Capture[]) => captures.filter(({ changed }) => changed).length;
const summary = (captures: number, changes = 0) => `${count(captures, 'capture')}, ${changes} with new content`;

interface MonthProps {
  collection: string;
  month: string;
  days: Map<string, Capture[]>;
  chosen: string;
}

function Month({ collection, month, days, chosen }: MonthProps) {
  const { changed } = useAddress();
  const start = new Date(`${month}-01T00:00:00Z`);
  const length = new Date(Date.UTC(start.getUTCFullYear(), start.getUTCMonth() + 1, 0)).getUTCDate();
  return (
    <div class="month">
      <h3>{monthName(start.getUTCMonth())}</h3>
      <div class="days">
        {[...'MTWTFSS'].map((initial, index) => (
          <small key={index} aria-hidden="true">
            {initial}
          </small>
        ))}
        {range(1, length + 1).map((number) => {
          const date = `${month}-${String(number).padStart(2, '0')}`;
          const captures = days.get(date);
          const style = number === 1 ? { gridColumnStart: String(start.getUTCDay() || 7) } : undefined;
          if (!captures)
            return (
              <span key={date} style={style} aria-hidden="true">
                {number}
              </span>
            );
          const text = `${day(date)}: ${summary(captures.length, changesIn(captures))}`;
          const [only] = captures.length === 1 ? captures : [];
          return (
            <a
              key={date}
              style={style}
              class={changesIn(captures) > 0 ? 'changed' : 'same'}
              href={only ? replayAddress({ collection, ...only }) : changed({ at: date })}
              title={text}
              aria-label={text}
              aria-current={date === chosen}
            >
              {number}
            </a>
          );
        })}
      </div>
    </div>
  );
}

function History({ collection, captures, isLoading }: { collection: string; captures: Capture[]; isLoading: boolean }) {
  const { query, changed } = useAddress();
  const years = useMemo(() => group(captures, ({ date }) => date.slice(0, 4)), [captures]);
  const asked = query.get('at') ?? '';
  const chosen = years.has(asked.slice(0, 4)) ? asked : ([...years.keys()].at(-1) ?? '');
  const year = chosen.slice(0, 4);
  const ofYear = years.get(year) ?? [];
  const isDay = chosen !== year;
  useEffect(() => {
    if (isDay) document.getElementById('capture-list')?.focus();
  }, [chosen]);
  const days = group(ofYear, ({ date }) => date.slice(0, 10));
  return (
    <>
      <div class="card">
        <p role="status">
          <strong>{summary(captures.length, changesIn(captures))}</strong>,{' '}
          {period(captures[0]?.date, captures.at(-1)?.date)}
          {isLoading && '. More are on their way…'}
        </p>
        <Histogram
          label="Captures by year"
          periods={[...years].map(([value, all]) => ({ value, count: all.length, marked: changesIn(all) }))}
          describe={(each) => summary(each.count, each.marked)}
          hrefOf={(at) => changed({ at })}
          current={year}
        />
        <p class="legend">
          <span class="changed">New content</span>
          <span class="same">Same as the capture before</span>
        </p>
      </div>
      <Section title={year}>
        <div class="calendar card">
          {range(1, 13).map((month) => (
            <Month
              key={month}
              collection={collection}
              month={`${year}-${String(month).padStart(2, '0')}`}
              days={days}
              chosen={chosen}
            />
          ))}
        </div>
      </Section>
      <div id="capture-list" tabIndex={-1}>
        <Section
          title={isDay ? `Captures on ${day(chosen)}` : `Captures in ${year}`}
          actions={isDay && <a href={changed({ at: year })}>Show all of {year}</a>}
        >
          <Table
            key={chosen}
            label="Captures"
            listing={listingOf(ofYear.filter(({ date }) => date.startsWith(chosen)))}
            empty={<Empty title="No capture on this day">Choose a marked day in the calendar.</Empty>}
            columns={[
              {
                title: 'Replay',
                kind: 'short',
                cell: (capture) => <a href={replayAddress({ collection, ...capture })}>{moment(capture.date)}</a>,
              },
              {
                title: 'Content',
                kind: 'short',
                cell: (capture) =>
                  capture.changed ? (
                    <Badge tone="good">{capture === captures[0] ? 'First' : 'Changed'}</Badge>
                  ) : (
                    <Badge>Unchanged</Badge>
                  ),
              },
              { title: 'Address', cell: ({ url }) => url },
              { title: 'Type', kind: 'short', cell: ({ mime }) => mime },
              { title: 'Status', kind: 'number', cell: ({ status }) => status },
              {
                title: 'Actions',
                kind: 'actions',
                cell: ({ id }) => <a href={inCollection(collection, ['items', id])}>Details</a>,
              },
            ]}
          />
        </Section>
      </div>
    </>
  );
}

/** The pages that were captured, as places to start from. */
function Suggestions({ collection, q }: { collection: string; q?: string }) {
  const filter = ['mime=text/html', 'status=200'];
  const answer = useCall('search', { collection, q, filter, group: true, order: 'oldest', limit: 12 });
  if (!answer.data?.hits.length) return null;
  return (
    <Section title="Pages to start from">
      <ul class="tiles">
        {answer.data.hits.map(({ url, title, groupSize = 1 }) => (
          <li key={url} class="card">
            <a dir="auto" href={inCollection(collection, ['captures'], { url })}>
              {title || url}
            </a>
            <small>{url}</small>
            <small>{count(groupSize, 'capture')}</small>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function CapturesOf({ collection, url }: { collection: string; url: string }) {
  const listing = useListing('captureTimeline', { collection, url, limit: 2000 });
  const { data, more } = listing;
  useEffect(() => void more?.(), [data]);
  const host = /^(?:\w+:\/\/)?(?:www\.)?([\w.-]+)/.exec(url)?.[1];
  return (
    <Await answer={listing}>
      {(captures) =>
        captures.length > 0 ? (
          <History collection={collection} captures={captures} isLoading={more !== undefined} />
        ) : (
          <>
            <Empty title="This address was never captured">
              Check its spelling, or <a href={inCollection(collection, ['search'], { q: url })}>search for its words</a>
              .
            </Empty>
            {host && <Suggestions collection={collection} q={`domain:${host} OR host:${host}`} />}
          </>
        )
      }
    </Await>
  );
}

export function Captures({ collection: { name } }: AreaProps) {
  const { query, go } = useAddress();
  const url = query.get('url') ?? '';
  return (
    <>
      <SearchBar
        label="The address of a page"
        submit="Show captures"
        value={url}
        onAsk={(asked) => go(inCollection(name, ['captures'], { url: asked }))}
      />
      {url ? (
        <CapturesOf collection={name} url={url} />
      ) : (
        <>
          <p class="quiet">Give the address of a page to see when it was captured, and when it changed.</p>
          <Suggestions collection={name} />
        </>
      )}
    </>
  );
}
