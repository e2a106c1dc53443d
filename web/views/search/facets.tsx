import { useState } from 'preact/hooks';
import { useCall } from '../../api/queries.js';
import { Histogram, periodsOf } from '../../charts/histogram.js';
import { count, number } from '../../format.js';
import { Field, submitting } from '../../ui/forms.js';
import { fieldName, fieldOf, searchIn, useQuestion, valueName } from './question.js';

type Counts = { value: string; count: number }[];

const USUAL = ['domain', 'mime', 'language', 'status', 'size'];
/** The histogram stands for some of these; the others mean little to a reader. */
const UNLISTED = [
  'collection',
  'container',
  'year',
  'month',
  'host',
  'detected',
  'place',
  'identifier',
  'package',
  'parent',
];
const FEW = 5;
/** The API counts up to this many fields at once. */
const MOST_FIELDS = 20;

function Facet({ collection, field, counts }: { collection?: string; field: string; counts: Counts }) {
  const { question, without, toggling, go } = useQuestion();
  const [isExpanded, setExpanded] = useState(false);
  const chosen = question.filter.filter((each) => fieldOf(each) === field).map((each) => each.slice(field.length + 1));
  // Values of one field are alternatives, so they are counted without the field's own filters.
  const own = useCall(
    searchIn(collection),
    (chosen.length > 0 || isExpanded) && {
      collection,
      ...question,
      filter: without(field),
      facet: [field],
      facetLimit: 100,
      limit: 0,
    },
  );
  const values = own.data?.facets[field] ?? counts;
  if (values.length === 0) return null;
  return (
    <fieldset class="facet">
      <legend>{fieldName(field)}</legend>
      {values
        .filter(({ value }, index) => isExpanded || index < FEW || chosen.includes(value))
        .map(({ value, count: amount }) => (
          <label key={value}>
            <input
              type="checkbox"
              checked={chosen.includes(value)}
              onChange={() => go(toggling(`${field}=${value}`))}
            />
            <bdi title={value}>{valueName(field, value)}</bdi>
            <small>{number(amount)}</small>
          </label>
        ))}
      {values.length > FEW && (
        <button type="button" class="plain" aria-expanded={isExpanded} onClick={() => setExpanded(!isExpanded)}>
          {isExpanded ? 'Fewer' : 'More'}
          <span class="unseen"> values of {fieldName(field)}</span>
        </button>
      )}
    </fieldset>
  );
}

function Dates() {
  const { asking, without, go } = useQuestion();
  const apply = submitting((form) => {
    const span = `${form.text('from')}..${form.text('to')}`;
    go(asking({ filter: [...without('date'), ...(span === '..' ? [] : [`date=${span}`])] }));
  });
  return (
    <form class="facet dates" onSubmit={apply}>
      <Field name="from" label="From" placeholder="2004" />
      <Field name="to" label="To" placeholder="2012-06" />
      <button type="submit" aria-label="Set the dates">
        Set
      </button>
    </form>
  );
}

export function Facets({ collection }: { collection?: string }) {
  const { question } = useQuestion();
  const known = useCall('listFields', collection ? { collection } : false);
  const others = known.data?.fields.filter((field) => !UNLISTED.includes(field)) ?? [];
  const facet = [...new Set([...(collection ? [] : ['collection']), ...USUAL, ...others])].slice(0, MOST_FIELDS);
  const isReady = !collection || known.data !== undefined;
  const { data } = useCall(
    searchIn(collection),
    isReady && { collection, ...question, facet, facetLimit: FEW + 1, limit: 0 },
    { keepsLast: true },
  );
  return (
    <>
      <Dates />
      {facet.map((field) => (
        <Facet key={field} collection={collection} field={field} counts={data?.facets[field] ?? []} />
      ))}
    </>
  );
}

export function Timeline({ collection }: { collection?: string }) {
  const { question, narrowing } = useQuestion();
  const input = { collection, ...question, facet: ['year', 'month'], facetLimit: 1000, limit: 0 };
  const { data } = useCall(searchIn(collection), input, { keepsLast: true });
  if (!data?.total) return null;
  return (
    <Histogram
      label="Results over time"
      periods={periodsOf(data.facets)}
      describe={(period) => count(period.count, 'item')}
      hrefOf={(period) => narrowing('date', period)}
    />
  );
}
