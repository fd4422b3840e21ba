_target_: my_parts.Counting
