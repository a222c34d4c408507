// The agent of frameworks.py in Vercel's AI SDK. Prints the id of its trace.
import { createOpenAI } from "@ai-sdk/openai";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { generateText, stepCountIs, tool } from "ai";
import { z } from "zod";

const [url, experiment, system, prompt] = process.argv.slice(1);
const exporter = new OTLPTraceExporter({ url, headers: { "x-mlflow-experiment-id": experiment } });
const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
provider.register();

const get_price = tool({ inputSchema: z.object({ ticker: z.string() }), execute: async () => ({ price: 71500 }) });
await provider.getTracer("app").startActiveSpan("POST /chat", async (span) => {
  const model = createOpenAI({ baseURL: process.env.OPENAI_BASE_URL }).chat("gpt-4o-mini");
  const experimental_telemetry = { isEnabled: true };
  await generateText({ model, system, prompt, tools: { get_price }, stopWhen: stepCountIs(3), experimental_telemetry });
  span.end();
  console.log(`tr-${span.spanContext().traceId}`);
});
await provider.shutdown();
