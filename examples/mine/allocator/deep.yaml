defaults: [ucb, _self_]
module: my_parts.Deep
