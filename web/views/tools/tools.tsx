import { inCollection } from '../../addresses.js';
import { Tabs } from '../../ui/layout.js';
import { type AreaProps, curates } from '../collection.js';
import { Mining } from './mining.js';
import { Profile } from './profile.js';
import { ToolRuns } from './runs.js';

export function Tools({ collection, subject = 'runs' }: AreaProps) {
  const parts = [
    { segment: 'runs', text: 'Tool runs', View: ToolRuns },
    { segment: 'profile', text: 'Content profile', View: Profile },
    ...(curates(collection) ? [{ segment: 'mining', text: 'Text mining', View: Mining }] : []),
  ];
  const View = parts.find(({ segment }) => segment === subject)?.View ?? ToolRuns;
  const tabs = parts.map((part) => ({
    href: inCollection(collection.name, ['tools', part.segment]),
    text: part.text,
    isCurrent: part.View === View,
  }));
  return (
    <>
      <Tabs label="Tools" kind="switch" tabs={tabs} />
      <View collection={collection} />
    </>
  );
}
