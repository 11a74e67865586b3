train: train/images
val: dev/images
test: val/images
names:
- cat
- 'no'
- café, au lait
nc: 3
