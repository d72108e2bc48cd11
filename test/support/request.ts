import http from 'node:http';

/** An HTTP request. Tests make these by the hundred thousand, and `fetch` takes several times as long over each. */
export const request = (url, { method, headers }, body) =>
  new Promise((resolve, reject) => {
    const length = body === undefined ? {} : { 'content-length': Buffer.byteLength(body) };
    const sent = http.request(url, { method, headers: { ...length, ...headers } }, (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (chunk) => (text += chunk));
      response.on('error', reject).on('end', () => {
        const all = new Map(Object.entries(response.headers));
        const get = (name) => all.get(name.toLowerCase()) ?? null;
        resolve({ status: response.statusCode, headers: { get, keys: () => all.keys() }, text });
      });
    });
    sent.on('error', reject).end(body);
  });
