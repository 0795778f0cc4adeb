defaults: [qmix, _self_]
name: iql
