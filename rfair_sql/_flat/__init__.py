"""What the metrics, generators and re-rankers of flat rankings share."""
