import { EDGE_HEADERS } from '../hosts/aws/names.js';
import type { Settings } from './settings.js';

const ROBOTS = { disallow: 'User-agent: *\nDisallow: /\n', allow: 'User-agent: *\nDisallow: /api/\nDisallow: /_/\n' };

/**
 * The CloudFront function. API Gateway merges slashes, splits a query at `;` and refuses `|`, all of which archived
 * URLs hold; so it is sent only `/`, with the real target in a header.
 */
export const edgeCode = (robots: Settings['access']['robots']): string => `function handler(event) {
  var request = event.request;
  if (request.uri === '/robots.txt') {
    var headers = { 'content-type': { value: 'text/plain' } };
    return { statusCode: 200, headers: headers, body: ${JSON.stringify(ROBOTS[robots])} };
  }
  var query = request.rawQueryString();
  var target = request.uri + (query === undefined ? '' : '?' + query);
  request.headers['${EDGE_HEADERS.target}'] = { value: Buffer.from(target).toString('base64url') };
  request.headers['${EDGE_HEADERS.host}'] = { value: request.headers.host.value };
  request.headers['${EDGE_HEADERS.address}'] = { value: event.viewer.ip };
  request.uri = '/';
  request.querystring = {};
  return request;
}`;
