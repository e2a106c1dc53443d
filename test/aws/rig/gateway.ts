import type { IncomingMessage, ServerResponse } from 'node:http';
import { runInNewContext } from 'node:vm';
import { type Assembly, arn, type Resource } from './assembly.js';
import type { Functions } from './functions.js';
import { type Answer, json } from './http.js';

/** CloudFront with its function, then a REST API with what that does to URLs, then the streaming function. */
export class Gateway {
  constructor(
    private readonly assembly: Assembly,
    private readonly functions: Functions,
    private readonly distribution: Resource,
  ) {}

  async handle(incoming: IncomingMessage, body: Buffer, response: ServerResponse): Promise<Answer | undefined> {
    const { DefaultCacheBehavior, Origins } = this.distribution.properties.DistributionConfig;
    const [{ DomainName, OriginPath, OriginCustomHeaders }] = Origins;
    const [{ FunctionARN }] = DefaultCacheBehavior.FunctionAssociations;
    const { FunctionCode } = this.assembly.find('CloudFront::Function', FunctionARN, ['FunctionARN']).properties;
    if (incoming.url.length > 8192) return { status: 414 };
    const [, uri, query] = /^([^?]*)(?:\?(.*))?$/s.exec(incoming.url);
    const request = {
      method: incoming.method,
      uri,
      querystring: query ?? {},
      headers: Object.fromEntries(Object.entries(incoming.headers).map(([name, value]) => [name, { value }])),
      rawQueryString: () => query,
    };
    const event = { request, viewer: { ip: '192.0.2.1' } };
    const sent = runInNewContext(`${FunctionCode}; handler(event)`, { event, Buffer });
    const headers = Object.fromEntries(
      Object.entries<{ value: string }>(sent.headers).map(([name, { value }]) => [name, value]),
    );
    if (sent.statusCode) return { status: sent.statusCode, headers, body: sent.body };
    for (const { HeaderName, HeaderValue } of OriginCustomHeaders) headers[HeaderName] = HeaderValue;
    const search = typeof sent.querystring === 'string' ? sent.querystring : '';
    const target = OriginPath + sent.uri;
    return this.restApi(DomainName, incoming.method, target, search, { ...headers, host: DomainName }, body, response);
  }

  /** A request to the REST API's own address. */
  async restApi(host: string, httpMethod: string, target: string, search: string, headers, body: Buffer, response) {
    const apiId = host.split('.')[0];
    const ofApi = (type: string) => this.assembly.ofType(type).find(({ properties }) => properties.RestApiId === apiId);
    const { StageName } = ofApi('ApiGateway::Stage').properties;
    const { Integration, HttpMethod, ResourceId } = ofApi('ApiGateway::Method').properties;
    const { BinaryMediaTypes } = this.assembly.find('ApiGateway::RestApi', apiId, ['Ref']).properties;
    const shape = [HttpMethod, ResourceId, Integration.Type, Integration.ResponseTransferMode, BinaryMediaTypes].join();
    if (shape !== 'ANY,root,AWS_PROXY,STREAM,*/*') throw new Error(`The rig does not understand the method ${shape}.`);
    if (/[|{}]/.test(search)) return json({ message: 'Bad request' }, 400);
    if (target.replace(/\/+/g, '/') !== `/${StageName}/`) return json({ message: 'Missing Authentication Token' }, 403);
    if (body.length > 10 * 2 ** 20 || JSON.stringify(headers).length > 20_480) return { status: 413 };
    const [, functionArn] = /functions\/(.+)\/response-streaming-invocations$/.exec(Integration.Uri);
    const source = arn('execute-api', `${apiId}/${StageName}/${httpMethod}/`);
    if (!this.functions.permits(functionArn, 'apigateway.amazonaws.com', source))
      throw new Error(`${source} may not invoke ${functionArn}.`);
    const event = {
      httpMethod,
      path: '/',
      multiValueHeaders: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value]])),
      body: body.length > 0 ? body.toString('base64') : null,
      isBase64Encoded: body.length > 0,
    };
    const failure = await this.functions
      .invoke(functionArn, event, ({ metadata, chunk }) => {
        if (metadata?.headers.location) metadata.headers.location = this.assembly.local(metadata.headers.location);
        if (metadata) response.writeHead(metadata.statusCode, { ...metadata.headers, 'set-cookie': metadata.cookies });
        response.write(chunk);
      })
      .then(() => undefined, String);
    if (!response.headersSent) return json({ message: 'Internal server error', detail: failure }, 502);
    if (failure) response.destroy();
    else response.end();
  }
}
