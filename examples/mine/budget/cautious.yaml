_target_: my_parts.Cautious
share: 0.9
