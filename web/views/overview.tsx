import { inCollection } from '../addresses.js';
import { isSignedIn, listingOf, useCall, useListing } from '../api/queries.js';
import { Bars } from '../charts/bars.js';
import { Histogram, periodsOf } from '../charts/histogram.js';
import { bytes, count, day, number } from '../format.js';
import { Facts, Section } from '../ui/layout.js';
import { Await, Empty } from '../ui/states.js';
import { type AreaProps, takesFiles } from './collection.js';
import { anyActive, isActive, JobTable, useRefreshAfter } from './jobs.js';
import { Definition } from './sub-collections.js';

function Contents({ collection }: { collection: string }) {
  const answer = useCall('search', { collection, limit: 0, facet: ['year', 'month'], facetLimit: 1000 });
  const leaders = useCall('search', { collection, limit: 0, facet: ['domain', 'mime'], facetLimit: 6 });
  const filtered = (filter: string) => inCollection(collection, ['search'], { filter });
  return (
    <div class="cards">
      <div class="card">
        <h2>Over time</h2>
        <Await answer={answer}>
          {({ facets }) => (
            <Histogram
              label="Items over time"
              periods={periodsOf(facets)}
              describe={(period) => count(period.count, 'item')}
              hrefOf={(period) => filtered(`date=${period}`)}
            />
          )}
        </Await>
      </div>
      {Object.entries({ domain: 'Largest domains', mime: 'Commonest types' }).map(
        ([field, title]) =>
          leaders.data?.facets[field]?.length !== 0 && (
            <div class="card" key={field}>
              <h2>{title}</h2>
              <Await answer={leaders}>
                {({ facets: { [field]: values = [] } }) => (
                  <Bars
                    label={title}
                    bars={values.map(({ value, count }) => ({
                      label: value,
                      value: count,
                      href: filtered(`${field}=${value}`),
                    }))}
                  />
                )}
              </Await>
            </div>
          ),
      )}
    </div>
  );
}

function Jobs({ collection }: { collection: string }) {
  const jobs = useListing('listJobs', { collection }, { pollWhile: anyActive });
  useRefreshAfter(jobs.data);
  const active = jobs.data?.filter(isActive) ?? [];
  return (
    <>
      {active.length > 0 && (
        <Section title="Running now">
          <JobTable label="Running jobs" listing={listingOf(active)} empty={null} />
        </Section>
      )}
      <Section title="Finished jobs">
        <JobTable
          label="Finished jobs"
          listing={{ ...jobs, data: jobs.data?.filter((job) => !isActive(job)) }}
          size={10}
          empty={<Empty title="No job has finished">Uploads, datasets and tool runs are listed here.</Empty>}
        />
      </Section>
    </>
  );
}

export function Overview({ collection }: AreaProps) {
  const { name, description, items, containers, first, last, owner } = collection;
  return (
    <>
      {description && (
        <p class="description" dir="auto">
          {description}
        </p>
      )}
      <Facts
        kind="figures"
        of={{
          Items: number(items),
          Stored: collection.bytes !== undefined && bytes(collection.bytes),
          Containers: containers !== undefined && number(containers),
          Earliest: first && day(first),
          Latest: last && day(last),
          Owner: owner,
        }}
      />
      {collection.isSubCollection && <Definition collection={name} />}
      {items > 0 ? (
        <Contents collection={name} />
      ) : (
        <Empty title="Nothing here yet">
          {takesFiles(collection) ? (
            <>
              <a href={inCollection(name, ['files'])}>Add a crawl</a>, or{' '}
              <a href={inCollection(name, ['packages', 'new'])}>make a package from loose files</a>.
            </>
          ) : collection.isSubCollection ? (
            'Nothing that is open to you meets its rules. Make one with wider rules.'
          ) : (
            'Come back when its curators have added or opened something.'
          )}
        </Empty>
      )}
      {isSignedIn() && <Jobs collection={name} />}
    </>
  );
}
