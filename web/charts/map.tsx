import { useQuery } from '@tanstack/preact-query';
import { extent, max } from 'd3-array';
import { geoEqualEarth, geoPath } from 'd3-geo';
import { scaleSqrt } from 'd3-scale';
import { feature } from 'topojson-client';
import worldUrl from 'world-atlas/countries-50m.json';
import { spaced, Zoomable } from './zoom.js';

export interface Spot {
  id: string;
  name: string;
  coordinates: [longitude: number, latitude: number];
  count: number;
}

const project = geoEqualEarth().scale(1000);

async function outlines(): Promise<string> {
  const world = await (await fetch(worldUrl as unknown as string)).json();
  return geoPath(project).digits(2)(feature(world, world.objects.countries)) ?? '';
}

/** Circles on a map of the world, their area by count. `all` fixes the frame and the scale while `shown` changes. */
export function WorldMap({ all, shown, onPick }: { all: Spot[]; shown: Spot[]; onPick(id: string): void }) {
  const { data: land, error } = useQuery({ queryKey: ['world'], queryFn: outlines, staleTime: 'static' });
  const place = ({ coordinates }: Spot) => project(coordinates) ?? [0, 0];
  const [left = 0, right = 0] = extent(all, (spot) => place(spot)[0]);
  const [top = 0, bottom = 0] = extent(all, (spot) => place(spot)[1]);
  const radius = scaleSqrt([0, max(all, (spot) => spot.count) ?? 1], [3, 16]);
  return (
    <>
      <Zoomable
        label="A map of the places in the list below"
        box={[
          [left - 30, top - 30],
          [right + 30, bottom + 30],
        ]}
      >
        {({ width, height, transform }) => {
          const marks = shown.map((spot) => {
            const [x, y] = transform.apply(place(spot));
            return { spot, x, y, r: radius(spot.count) * Math.min(1, width / 700) };
          });
          const labels = marks
            .filter(({ x, y }) => x > 0 && y > 0 && x < width && y < height)
            .slice(0, 60)
            .map(({ spot, x, y, r }) => ({ text: spot.name, x, y: y - r - 4 }));
          return (
            <svg class="map" width={width} height={height} aria-hidden="true">
              <path d={land} transform={transform.toString()} />
              {marks.map(({ spot, x, y, r }) => (
                // biome-ignore lint/a11y/noStaticElementInteractions: the list beside the map has the same links
                <circle key={spot.id} cx={x} cy={y} r={r} onClick={() => onPick(spot.id)}>
                  <title>{`${spot.id}: ${spot.count}`}</title>
                </circle>
              ))}
              {spaced(labels).map(({ text, x, y }) => (
                <text key={`${x} ${y}`} x={x} y={y}>
                  {text}
                </text>
              ))}
            </svg>
          );
        }}
      </Zoomable>
      {error && <p class="callout warn">The outlines of the countries could not be loaded. Reload the page.</p>}
    </>
  );
}
