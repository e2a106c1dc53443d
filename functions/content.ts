import { originOf } from '../bin/aws-http.js';
import { contentApp } from '../lib/api/http/content-app.js';
import { gatewayHandler } from '../lib/hosts/aws/gateway.js';

const origin = originOf(contentApp);

export const handler = gatewayHandler(async () => origin);
