import { jobAddress, useAddress } from '../../addresses.js';
import type { InputOf } from '../../api/client.js';
import { change, useListing } from '../../api/queries.js';
import { number } from '../../format.js';
import { Action, Ask, Field, TextArea } from '../../ui/forms.js';
import { Section } from '../../ui/layout.js';
import { Table } from '../../ui/lists.js';
import { Empty } from '../../ui/states.js';
import type { AreaProps } from '../collection.js';

const percent = (share: number) => `${Math.round(share * 100)}%`;

function searchOf(line: string) {
  const [, category, q] = /^([^=]+?)\s*=\s*(.+)$/.exec(line) ?? [];
  if (!category || !q) throw new Error(`“${line}” is not of the form “category = query”.`);
  return { category, q };
}

export function Mining({ collection: { name: collection } }: AreaProps) {
  const models = useListing('listModels', { collection });
  const { go } = useAddress();
  const mine = async (plan: Partial<InputOf<'mine'>>) =>
    go(jobAddress((await change('mine', { ...plan, collection })).id));
  return (
    <>
      <Section
        title="Names and places"
        lead="Finds the persons, organisations and places in English text. They become facets, and fill the map in Search."
      >
        <Action kind="primary" run={() => mine({ entities: true })}>
          Find the names
        </Action>
      </Section>
      <Section
        title="Categories"
        lead="A model learns categories from examples, and gives them to other items as a facet."
        actions={
          <Ask
            button="Train a model"
            title="Train a model"
            submit="Train"
            run={async (form) => {
              const searches = form.lines('searches').map(searchOf);
              go(jobAddress((await change('trainModel', { collection, name: form.text('name'), searches })).id));
            }}
          >
            <Field name="name" label="Name" required hint="Letters, digits and hyphens." />
            <TextArea
              name="searches"
              label="Examples"
              rows={5}
              required
              hint="A line for each category, with the search that finds its examples: shipping = ferry OR cargo"
            />
          </Ask>
        }
      >
        <Table
          label="Models"
          listing={models}
          empty={<Empty title="No models yet">Train one from searches that find examples of each category.</Empty>}
          columns={[
            { title: 'Model', kind: 'short', cell: ({ name, version }) => `${name}, version ${version}` },
            {
              title: 'Categories',
              cell: ({ categories }) =>
                categories.map(({ category, examples, precision, recall }) => (
                  <div key={category}>
                    {category}{' '}
                    <span class="quiet">
                      {number(examples)} examples, precision {percent(precision)}, recall {percent(recall)}
                    </span>
                  </div>
                )),
            },
            { title: 'Accuracy', kind: 'number', cell: ({ accuracy }) => percent(accuracy) },
            {
              title: 'Actions',
              kind: 'actions',
              cell: ({ name, version }) => (
                <Action label={`Apply ${name}, version ${version}`} run={() => mine({ model: `${name}@${version}` })}>
                  Apply
                </Action>
              ),
            },
          ]}
        />
      </Section>
    </>
  );
}
