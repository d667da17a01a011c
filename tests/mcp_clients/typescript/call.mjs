// Lists the tools, then makes the calls in a plan from stdin. The client checks each result against its schema.
import { json } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { url, headers, stdio, mode, calls } = await json(process.stdin);
const client = new Client({ name: "typescript-check", version: "1" }, { versionNegotiation: { mode } });
await client.connect(
  stdio
    ? new StdioClientTransport(stdio)
    : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
);
const { tools } = await client.listTools();
const results = [];
for (const [name, args] of calls) results.push(await client.callTool({ name, arguments: args }));
console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), tools, results }));
await client.close();
