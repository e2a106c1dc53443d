# The stacks build this with the bundled code beside it, as package.json and dist/.
FROM public.ecr.aws/docker/library/node:24-slim
WORKDIR /opt/fonds
COPY . .
USER node
CMD ["node", "dist/task.js"]
