import { Aws, Duration, Fn } from 'aws-cdk-lib';
import { EndpointType, LambdaIntegration, ResponseTransferMode, RestApi } from 'aws-cdk-lib/aws-apigateway';
import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import {
  AllowedMethods,
  CachePolicy,
  Distribution,
  Function as EdgeFunction,
  FunctionCode,
  FunctionEventType,
  FunctionRuntime,
  OriginRequestPolicy,
  ViewerProtocolPolicy,
} from 'aws-cdk-lib/aws-cloudfront';
import { HttpOrigin } from 'aws-cdk-lib/aws-cloudfront-origins';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { EDGE_HEADERS } from '../hosts/aws/names.js';
import { edgeCode } from './edge.js';
import type { Settings } from './settings.js';
import { waive } from './waivers.js';

const STAGE = 'live';
/** CloudFront keeps these for ten seconds unless told otherwise, and every request has the same path. */
const CACHED_ERRORS = [400, 403, 404, 405, 414, 500, 501, 502, 503, 504];
export const REQUEST_TIME = Duration.minutes(15);

/** A CloudFront distribution in front of a REST API, which serves one function at `/`. */
export class Origin extends Construct {
  readonly api: RestApi;
  readonly distribution: Distribution;
  readonly url: string;
  /** The random part of the stack's id, which only the account can see. */
  readonly secret = Fn.select(2, Fn.split('/', Aws.STACK_ID));

  constructor(scope: Construct, id: string, { name, access }: Settings, domainNames?: string[]) {
    super(scope, id);
    this.api = new RestApi(this, 'Gateway', {
      restApiName: `fonds-${name}-${id.toLowerCase()}`,
      endpointTypes: [EndpointType.REGIONAL],
      binaryMediaTypes: ['*/*'],
      // The role for logs is one for the whole account, which institutions may share.
      cloudWatchRole: false,
      deployOptions: {
        stageName: STAGE,
        throttlingRateLimit: access.requestsPerSecond,
        throttlingBurstLimit: 2 * access.requestsPerSecond,
      },
    });
    this.api.node.tryRemoveChild('Endpoint');
    const edge = new EdgeFunction(this, 'Edge', {
      functionName: `fonds-${name}-${id.toLowerCase()}-${Aws.REGION}`,
      runtime: FunctionRuntime.JS_2_0,
      code: FunctionCode.fromInline(edgeCode(access.robots)),
    });
    this.distribution = new Distribution(this, 'Distribution', {
      domainNames,
      certificate: access.domains && Certificate.fromCertificateArn(this, 'Certificate', access.domains.certificateArn),
      errorResponses: CACHED_ERRORS.map((httpStatus) => ({ httpStatus, ttl: Duration.seconds(0) })),
      defaultBehavior: {
        // Named without its stage, which depends on the function, which must know this distribution's address.
        origin: new HttpOrigin(`${this.api.restApiId}.execute-api.${Aws.REGION}.${Aws.URL_SUFFIX}`, {
          originPath: `/${STAGE}`,
          customHeaders: { [EDGE_HEADERS.secret]: this.secret },
          readTimeout: Duration.seconds(60),
        }),
        allowedMethods: AllowedMethods.ALLOW_ALL,
        viewerProtocolPolicy: ViewerProtocolPolicy.REDIRECT_TO_HTTPS,
        // A restriction must hold from the next request on.
        cachePolicy: CachePolicy.CACHING_DISABLED,
        originRequestPolicy: OriginRequestPolicy.ALL_VIEWER_EXCEPT_HOST_HEADER,
        functionAssociations: [{ eventType: FunctionEventType.VIEWER_REQUEST, function: edge }],
      },
    });
    this.url = `https://${domainNames?.[0] ?? this.distribution.distributionDomainName}`;

    const logged = 'The function logs each request by its route. Full URLs would show signed links and searches.';
    const gate = 'Fonds checks tokens itself, and public collections need none.';
    const firewall = 'The gateway throttles. A firewall has a monthly price, and its rules refuse archived URLs.';
    waive(this.api, {
      APIG1: logged,
      APIG2: 'Each operation checks its input against its own schema.',
      APIG3: firewall,
      APIG4: gate,
      APIG6: logged,
      COG4: gate,
    });
    waive(this.distribution, {
      CFR1: 'An archive is read from every country.',
      CFR2: firewall,
      CFR3: logged,
      CFR4: "CloudFront's own certificate fixes the lowest TLS version. With domains of one's own it is 1.2.",
    });
  }

  serve(handler: IFunction): void {
    this.api.root.addMethod(
      'ANY',
      new LambdaIntegration(handler, {
        allowTestInvoke: false,
        responseTransferMode: ResponseTransferMode.STREAM,
        timeout: REQUEST_TIME,
      }),
    );
  }
}
