import { useState } from 'preact/hooks';
import { inCollection } from '../../addresses.js';
import type { ResultOf } from '../../api/client.js';
import { listingOf, useCall } from '../../api/queries.js';
import { type Spot, WorldMap } from '../../charts/map.js';
import { number } from '../../format.js';
import { Table } from '../../ui/lists.js';
import { Await, Empty } from '../../ui/states.js';
import { type AreaProps, curates } from '../collection.js';
import { useQuestion } from './question.js';

function PlacesOverTime({ features, periods, attribution, truncated }: ResultOf<'places'>) {
  const { asking, without, go } = useQuestion();
  const [step, setStep] = useState(0);
  const period = periods[step - 1]?.period;
  const spotsIn = (within?: string): Spot[] =>
    features
      .map(({ geometry, properties: { location, name, count, periods: counts } }) => ({
        id: location,
        name,
        coordinates: geometry.coordinates as Spot['coordinates'],
        count: within ? (counts[within] ?? 0) : count,
      }))
      .filter(({ count }) => count > 0)
      .sort((a, b) => b.count - a.count);
  const shown = spotsIn(period);
  const resultsAt = (id: string) => {
    const others = without('location').filter((filter) => !period || !filter.startsWith('year='));
    return asking({ view: undefined, filter: [...others, `location=${id}`, ...(period ? [`year=${period}`] : [])] });
  };
  return (
    <>
      <label class="slider">
        <strong>{period ?? 'All years'}</strong>
        <input
          type="range"
          aria-label="Year"
          aria-valuetext={period ?? 'All years'}
          min={0}
          max={periods.length}
          value={step}
          onInput={(event) => setStep(event.currentTarget.valueAsNumber)}
        />
      </label>
      <WorldMap all={spotsIn()} shown={shown} onPick={(id) => go(resultsAt(id))} />
      <Table
        label="Places"
        listing={listingOf(shown)}
        size={10}
        textOf={({ id }) => id}
        empty={<Empty title={`No place is named in ${period}`}>Move the slider to another year.</Empty>}
        columns={[
          { title: 'Place', cell: ({ id }) => <a href={resultsAt(id)}>{id}</a> },
          { title: 'Items', kind: 'number', cell: ({ count }) => number(count) },
        ]}
      />
      <p class="quiet">
        {truncated && 'Only the places named most often are shown. '}
        {attribution} Outlines: Natural Earth.
      </p>
    </>
  );
}

export function Places({ collection }: AreaProps) {
  const { question } = useQuestion();
  const answer = useCall('places', { collection: collection.name, ...question });
  return (
    <Await answer={answer}>
      {(places) =>
        places.features.length > 0 ? (
          <PlacesOverTime {...places} />
        ) : (
          <Empty title="No places are known for these results">
            {curates(collection) ? (
              <a href={inCollection(collection.name, ['tools', 'mining'])}>Find the names in this collection</a>
            ) : (
              'Ask a curator to have the names in this collection found'
            )}
            , or widen the search.
          </Empty>
        )
      }
    </Await>
  );
}
