// What is needed only while writes wait in the outbox. Other commands never load it.

export { enqueue, keepRejected, mayOvertake } from "./enqueue.ts";
export { flush } from "./flush.ts";
export { forecastLags, keepForecast, readForecast } from "./forecast.ts";
