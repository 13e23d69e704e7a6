"""What is read out of the records: copies, exports, traceability and trends."""
