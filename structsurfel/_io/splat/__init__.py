"""The splat formats that round to bytes: .splat and SPZ."""
