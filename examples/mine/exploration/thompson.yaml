_target_: my_parts.Thompson
