_target_: my_parts.PostedPrice
price: 0.3
